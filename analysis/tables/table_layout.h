#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "analysis/tables/csv.h"
#include "analysis/tables/table.h"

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

// table_columns.cpp
// Reads each column that is mostly numbers as a metric. The table has no `rows` yet, and errors name no file.
Result<Table> read_columns(const Layout& layout, std::optional<DecimalMark> mark);

// table_order.cpp
// Puts the rows oldest first, and drops those that are no run, such as a total. Returns warnings.
Result<std::vector<InputError>> order_rows(Layout& layout);

}  // namespace meshci::tables
