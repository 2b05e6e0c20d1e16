#pragma once

// What `meshci changepoints` found in a table.

#include <string>
#include <vector>

#include "core/change.h"
#include "report/text.h"
#include "tables/table.h"

namespace meshci::report {

// One list for each metric of the table. Indexes count the table's rows, empty cells included.
using TableChanges = std::vector<std::vector<Change>>;

std::string table_changes_text(const tables::Table& history, const TableChanges& changes, Style style);
std::string table_changes_json(const tables::Table& history, const TableChanges& changes);

}  // namespace meshci::report
