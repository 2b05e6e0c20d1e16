#include "common/core/text.h"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>
#include <cctype>

namespace meshci {

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  boost::split(parts, text, [&](char letter) { return letter == separator; });
  if (parts.back().empty()) parts.pop_back();
  return parts;
}

std::vector<std::string> words_in(std::string_view text, std::string_view separators) {
  std::vector<std::string> words;
  boost::split(words, text, boost::is_any_of(separators), boost::token_compress_on);
  std::erase(words, "");
  return words;
}

std::string lower_case(std::string_view text) {
  return boost::to_lower_copy(std::string(text), std::locale::classic());
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  boost::replace_all(text, from, to);
  return text;
}

std::string shell_word(const std::string& text) {
  const auto is_safe = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || has("_-./:,+=@", {&letter, 1});
  };
  if (!text.empty() && std::ranges::all_of(text, is_safe)) return text;
  return "'" + replace_all(text, "'", R"('\'')") + "'";
}

}  // namespace meshci
