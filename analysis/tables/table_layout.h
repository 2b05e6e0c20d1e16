#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "analysis/tables/csv.h"

namespace meshci::tables {

// A table's cells, before any is read as a number.
struct Layout {
  char separator = ',';
  Record header;
  std::vector<Record> rows;
  std::optional<std::size_t> time;
  std::optional<std::size_t> commit;
};

// Finds the separator, the header under any titles, and the columns of the time and the commit.
Result<Layout> find_layout(std::string_view text);

// Whether a column of this name says which run a row is, and so is no metric even if it holds numbers.
bool names_a_label(std::string_view name);

}  // namespace meshci::tables
