#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/core/error.h"

namespace meshci::tables {

struct Record {
  int line = 0;
  std::vector<std::string> cells;  // Trimmed. The last is not empty.

  std::string_view cell(std::size_t column) const { return column < cells.size() ? cells[column] : std::string_view(); }
};

// The first `limit` records that are not blank. Lines end in LF. An error names no file.
Result<std::vector<Record>> split_csv(std::string_view text, char separator, std::size_t limit = SIZE_MAX);

// Without the spaces at either end, no-break ones included.
std::string_view trimmed_cell(std::string_view text);

}  // namespace meshci::tables
