#include "common/core/shell.h"

#include <algorithm>
#include <cctype>
#include <string_view>

namespace meshci {

std::string shell_word(const std::string& text) {
  const auto is_safe = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_-./:,+=@").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_safe)) return text;
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? std::string(R"('\'')") : std::string(1, letter);
  return word + "'";
}

}  // namespace meshci
