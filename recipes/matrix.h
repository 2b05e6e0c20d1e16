#pragma once

#include <vector>

#include "common/core/recipe.h"
#include "recipes/fields.h"

namespace meshci::recipes {

constexpr std::size_t kMaxMatrixCells = 256;         // Before exclusions.
constexpr std::size_t kMaxMatrixValues = 1'000'000;  // Cells times the values of the recipe.

struct Cell {
  MatrixCell values;
  std::vector<Value> overrides;  // Each has a dotted key.
};

// The cells of a recipe's `ci.matrix`, with the first axis slowest. Without one, or if it adds an error to `problems`,
// there is one cell with no values.
std::vector<Cell> cells_of(const Value& document, std::vector<Problem>& problems);

// "MATRIX_EP_SIZE"
std::string variable_of(const MatrixValue& value);

}  // namespace meshci::recipes
