#include "common/core/shell.h"

#include <algorithm>
#include <cctype>

#include "common/core/text.h"

namespace meshci {

std::string shell_word(const std::string& text) {
  const auto is_safe = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || has("_-./:,+=@", {&letter, 1});
  };
  if (!text.empty() && std::ranges::all_of(text, is_safe)) return text;
  return "'" + replace_all(text, "'", R"('\'')") + "'";
}

}  // namespace meshci
