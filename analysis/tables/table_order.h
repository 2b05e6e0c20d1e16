#pragma once

#include <vector>

#include "analysis/tables/table_layout.h"

namespace meshci::tables {

// Puts the rows oldest first, and drops those that are no run, such as a total. Returns warnings.
Result<std::vector<InputError>> order_rows(Layout& layout);

}  // namespace meshci::tables
