#include "common/logs/encoding.h"

#include <iconv.h>

#include <algorithm>
#include <cstdint>

#include "common/platform/files.h"

namespace meshci::logs {

Result<std::string> to_utf8(std::string bytes, const std::string& file) {
  if (bytes.starts_with("\xEF\xBB\xBF")) return bytes.substr(3);
  if (!bytes.starts_with("\xFF\xFE") && !bytes.starts_with("\xFE\xFF")) return bytes;
  iconv_t converter = ::iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(converter) == -1) platform::throw_errno("convert UTF-16");
  std::string text(bytes.size() / 2 * 3, '\0');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t left = bytes.size();
  std::size_t room = text.size();
  ::iconv(converter, &from, &left, &to, &room);
  ::iconv_close(converter);
  text.resize(text.size() - room);
  // Once a byte is lost, each later line end reads as U+0A00, which is no character.
  const std::size_t slip = text.find("\xE0\xA8\x80");
  if (left == 0 && slip == std::string::npos) return text;
  const auto line = std::ranges::count(std::string_view(text).substr(0, slip), '\n') + 1;
  return fail({file, static_cast<int>(line), "this UTF-16 file is damaged from here on", "copy it or save it again"});
}

}  // namespace meshci::logs
