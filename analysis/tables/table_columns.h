#pragma once

#include <optional>

#include "analysis/tables/table.h"
#include "analysis/tables/table_layout.h"

namespace meshci::tables {

// Reads each column that is mostly numbers as a metric. The table has no `rows` yet, and errors name no file.
Result<Table> read_columns(const Layout& layout, std::optional<DecimalMark> mark);

}  // namespace meshci::tables
