#pragma once

// What `meshci changepoints` found in a table.

#include <string>
#include <vector>

#include "analysis/tables/table.h"
#include "common/core/change.h"
#include "server/report/documents.h"
#include "server/report/text.h"

namespace meshci::report {

// One list for each metric of the table. Indexes count the table's rows, empty cells included.
using TableChanges = std::vector<std::vector<Change>>;

std::string table_changes_text(const tables::Table& history, const TableChanges& changes, Style style);

struct TableChangesDocument {
  tables::Table history;
  TableChanges changes;
};

}  // namespace meshci::report
