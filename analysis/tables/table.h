#pragma once

// A history as a spreadsheet saves it: one row a run, and one column a metric.

#include <optional>
#include <string>
#include <vector>

#include "analysis/tables/cells.h"
#include "common/core/error.h"

namespace meshci::tables {

struct TableRow {
  int line = 0;
  std::string time;  // These two are as written, or empty.
  std::string commit;
};

struct TableMetric {
  std::string name;
  std::vector<std::optional<double>> values;  // One a row.
};

struct Table {
  std::vector<TableRow> rows;  // Oldest first.
  std::vector<TableMetric> metrics;
  std::vector<std::string> other_columns;  // Neither a metric, the time nor the commit.
  std::vector<InputError> warnings;
};

// `file` is for messages. Without a `mark`, the numbers must show which decimal mark they use.
Result<Table> parse_table(const std::string& file, std::string bytes, std::optional<DecimalMark> mark);

// "-" is standard input.
Result<Table> read_table(const std::string& path, std::optional<DecimalMark> mark);

}  // namespace meshci::tables
