#include <unistd.h>

#include "analysis/regression/changes.h"
#include "analysis/tables/table.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "server/report/table_changes.h"

namespace meshci::cli {
namespace {

// Empty cells are left out of the series, and still count as rows.
std::vector<Change> changes_by_row(const tables::TableMetric& metric) {
  std::vector<double> values;
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < metric.values.size(); ++row) {
    if (!metric.values[row]) continue;
    values.push_back(*metric.values[row]);
    rows.push_back(row);
  }
  std::vector<Change> changes = regression::find_changes(values);
  for (Change& change : changes) {
    change.index = rows[change.index];
    change.last = rows[change.last];
  }
  return changes;
}

}  // namespace

Result<ExitCode> changepoints(const Arguments& arguments) {
  const auto table = tables::read_table(arguments.files.at(0), from_name<tables::DecimalMark>(arguments.decimal));
  if (!table) return fail(table.error());
  for (const InputError& warning : table->warnings) print_problem(warning, Severity::warning);
  report::TableChanges changes;
  for (const tables::TableMetric& metric : table->metrics) changes.push_back(changes_by_row(metric));
  print(arguments.json ? report::table_changes_json(*table, changes)
                       : report::table_changes_text(*table, changes, style_for(STDOUT_FILENO)));
  return ExitCode::all_is_well;
}

}  // namespace meshci::cli
