#include "common/core/recipe.h"

namespace meshci {

std::string to_text(const MatrixCell& cell) {
  std::string text;
  for (const auto& [axis, value] : cell) text.append(text.empty() ? "" : ",").append(axis).append("=").append(value);
  return text;
}

}  // namespace meshci
