#include <unistd.h>

#include "analysis/regression/changes.h"
#include "analysis/tables/table.h"
#include "cli/command.h"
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

struct ChangepointsCommand : Command {
  std::string file;
  std::string decimal;  // Empty to tell from the file.

  void add_flags(CLI::App& to) override {
    to.add_option("FILE", file, "CSV, or - for standard input")->required();
    to.add_option("--decimal", decimal, "The decimal mark (default: what the file's numbers show)")
        ->check(CLI::IsMember({"point", "comma"}));
  }

  Result<ExitCode> run(const Options& options) const override {
    const auto table = tables::read_table(file, from_name<tables::DecimalMark>(decimal));
    if (!table) return fail(table.error());
    print_warnings(table->warnings);
    report::TableChanges changes;
    for (const tables::TableMetric& metric : table->metrics) changes.push_back(changes_by_row(metric));
    return print_document(options, report::TableChangesDocument{*table, changes}, report::table_changes_text, *table,
                          changes);
  }
};

}  // namespace

std::vector<CommandEntry> changepoint_commands() {
  return {
      {"changepoints", std::make_shared<ChangepointsCommand>(),
       "Find the steps and drifts in a table of nightly numbers",
       "meshci changepoints history.csv\n\n"
       "One row a run, with a `time` column, one column a metric, and a `commit` column if you have one.\n"
       "It exits 0 if it read the file, whatever it found there."},
  };
}

}  // namespace meshci::cli
