#include "common/platform/encoding.h"

#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <utility>

#include <re2/re2.h>

namespace meshci::platform {

std::string with_lf_line_ends(std::string text) {
  static const RE2 line_end(R"(\r\n?)", RE2::Latin1);
  RE2::GlobalReplace(&text, line_end, "\n");
  return text;
}

void Decoder::open_converter(std::string& first_block) {
  UErrorCode status = U_ZERO_ERROR;
  std::int32_t mark_size = 0;
  const std::string start = first_block.substr(0, 8);
  const char* const named =
      ucnv_detectUnicodeSignature(start.data(), static_cast<std::int32_t>(start.size()), &mark_size, &status);
  // ICU also knows the marks of obsolete encodings. That of UTF-7 is ASCII, which any text may start with.
  const bool is_wide = named != nullptr && std::string_view(named).ends_with('E');  // UTF-16LE, UTF-32BE and so on.
  encoding_ = is_wide ? named : "UTF-8";
  if (named != nullptr && encoding_ == named) first_block.erase(0, mark_size);
  if (!is_wide && invalid_ == InvalidUtf8::keep) return;
  converter_.reset(ucnv_open(encoding_.c_str(), &status), ucnv_close);
  ucnv_setToUCallBack(converter_.get(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
  if (status > U_ZERO_ERROR) throw EnvironmentError("cannot decode " + encoding_ + ": " + u_errorName(status));
}

Result<void> Decoder::decode(std::string& block, bool is_last) {
  if (encoding_.empty()) open_converter(block);
  if (!converter_) return {};
  const std::string bytes = std::exchange(block, {});
  std::u16string units(bytes.size() + 2, u'\0');  // Two more for a character that the last block began.
  const char* from = bytes.data();
  char16_t* to = units.data();
  UErrorCode status = U_ZERO_ERROR;
  ucnv_toUnicode(converter_.get(), &to, to + units.size(), &from, from + bytes.size(), nullptr,
                 static_cast<UBool>(is_last), &status);
  icu::UnicodeString(UBool{0}, units.data(), static_cast<std::int32_t>(to - units.data())).toUTF8String(block);
  line_ += static_cast<int>(std::ranges::count(block, '\n'));
  if (status <= U_ZERO_ERROR) return {};
  return fail({file_, line_, "this line is not " + encoding_ + " text",
               encoding_ == "UTF-8" ? "save the file as UTF-8" : "the file is damaged: copy it or save it again"});
}

Result<std::string> decode_text(std::string bytes, const std::string& file) {
  auto decoded = Decoder(file, Decoder::InvalidUtf8::refuse).decode(bytes, true);
  std::string text = with_lf_line_ends(std::move(bytes));
  if (decoded) return text;
  decoded.error().line = static_cast<int>(std::ranges::count(text, '\n')) + 1;  // Here a CR ends a line too.
  return fail(decoded.error());
}

Result<std::string> read_text(const Path& path, std::size_t limit) {
  return read_input(path, limit).and_then([&](std::string bytes) { return decode_text(std::move(bytes), path); });
}

Result<std::string> decode_output(std::string bytes, const std::string& file) {
  return Decoder(file, Decoder::InvalidUtf8::keep).decode(bytes, true).map([&] { return std::move(bytes); });
}

}  // namespace meshci::platform
