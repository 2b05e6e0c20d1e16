# The script behind meshci_embed. It takes NAME, ROOT, FILES and OUTPUT.

set(entries "")
foreach(file ${FILES})
  file(READ ${ROOT}/${file} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND entries "      {\"${file}\", \"${bytes}\"sv},\n")
endforeach()

file(WRITE ${OUTPUT} "#include \"common/core/embedded.h\"

#pragma GCC diagnostic ignored \"-Woverlength-strings\"

namespace meshci::embedded {

const Files& ${NAME}() {
  using namespace std::string_view_literals;
  static const Files files = {
${entries}  };
  return files;
}

}  // namespace meshci::embedded
")
