#include "analysis/tables/table_layout.h"

#include <algorithm>
#include <span>

#include <re2/re2.h>

#include "analysis/tables/cells.h"

namespace meshci::tables {
namespace {

constexpr std::size_t kRowsAtTop = 40;

bool names_time(std::string_view name) {
  static const RE2 pattern(
      R"((?i)(?:#\s*)?(?:(?:run|start|build|commit)[ _-]?)?)"
      R"((?:time|date|date[ _/-]?time|time[ _-]?stamp|night|day|started|(?:started|created)[ _]at))"
      R"((?:[ _]*[(\[]?(?:utc|gmt|unix|epoch|iso)[)\]]?)?)");
  return RE2::FullMatch(name, pattern);
}

bool names_commit(std::string_view name) {
  static const RE2 pattern(
      R"((?i)(?:(?:git|head|short)[ _.-]?)?(?:commit|sha1?|hash|rev|revision)(?:[ _.-]?(?:id|sha|hash))?)");
  return RE2::FullMatch(name, pattern);
}

std::size_t filled_cells(const Record& record) { return record.cells.size() - std::ranges::count(record.cells, ""); }

bool is_datum(const std::string& cell) { return read_number(cell).is_number() || is_date(cell); }

// Without a time column, a row of dashes may be a run that gave no numbers.
bool gives_units(const Record& record, bool has_times) {
  return (has_times || !std::ranges::all_of(record.cells, is_missing)) && std::ranges::none_of(record.cells, has_digit);
}

// The fullest row that names a time column and something else. "Date, 2026-01-05" is a title.
const Record* header_with_time(std::span<const Record> top) {
  const Record* best = nullptr;
  for (const Record& record : top) {
    if (filled_cells(record) <= (best != nullptr ? filled_cells(*best) : 1)) continue;
    if (std::ranges::any_of(record.cells, names_time) && std::ranges::none_of(record.cells, is_date)) best = &record;
  }
  return best;
}

// The last of the fullest rows of words that stand right above data.
const Record* header_above_data(std::span<const Record> top) {
  const Record* best = nullptr;
  bool has_data_begun = false;
  for (const Record& record : top) {
    if (std::ranges::any_of(record.cells, is_datum)) {
      has_data_begun = best != nullptr;
    } else if (best == nullptr || filled_cells(record) >= filled_cells(*best) + (has_data_begun ? 1 : 0)) {
      best = &record;
      has_data_begun = false;
    }
  }
  return best;
}

// The comma comes last, since it may be a decimal mark.
char separator_of(std::string_view text) {
  static const RE2 declared(R"re(^"?sep=([^\n])"?[\n,;])re", RE2::Latin1);
  if (std::string named; RE2::PartialMatch(text, declared, &named)) return named[0];
  std::optional<char> likely;
  for (const char separator : {'\t', ';', '|', ','}) {
    const auto top = split_csv(text, separator, kRowsAtTop).value_or(std::vector<Record>());
    if (header_with_time(top) != nullptr) return separator;
    const Record* header = header_above_data(top);
    const auto split = std::ranges::count_if(top, [](const Record& record) { return record.cells.size() > 1; });
    if (likely || header == nullptr) continue;
    if (header->cells.size() > 1 && split > 1) likely = separator;
    if (header->cells.size() == 1 && separator == ',') likely = ';';  // One column, whose commas are in its numbers.
  }
  return likely.value_or(',');
}

// A column of dates comes first, since `time` beside `date` is the time of day.
std::optional<std::size_t> time_column(const Layout& layout) {
  const auto top = std::span(layout.rows).first(std::min(layout.rows.size(), kRowsAtTop));
  std::optional<std::size_t> best;
  int best_score = 0;
  for (std::size_t column = 0; column < layout.header.cells.size(); ++column) {
    const bool is_named = names_time(layout.header.cells[column]);
    if (!is_named && column >= kRowsAtTop) continue;
    const auto dates = std::ranges::count_if(top, [&](const Record& row) { return is_date(row.cell(column)); });
    const bool has_dates = dates * 2 > std::ssize(top);
    const int score = (has_dates ? 2 : 0) + (is_named ? 1 : 0);
    if (score <= best_score) continue;
    best = column;
    best_score = score;
  }
  return best;
}

}  // namespace

Result<Layout> find_layout(std::string_view text) {
  Layout layout{.separator = separator_of(text)};
  auto records = split_csv(text, layout.separator);
  if (!records) return fail(records.error());
  const auto top = std::span(*records).first(std::min(records->size(), kRowsAtTop));
  const Record* header = header_with_time(top);
  if (header == nullptr) header = header_above_data(top);
  if (header == nullptr) {
    return fail({.line = top.empty() ? 0 : top[0].line,
                 .message = top.empty() ? "this file is empty" : "no row names the columns",
                 .fix = "start with a row such as `time,commit,tps`"});
  }
  layout.header = *header;
  for (Record& record : *records) {
    // Joined files repeat the header.
    const bool is_data = record.line > layout.header.line && record.cells != layout.header.cells;
    if (is_data && !record.cells[0].starts_with("# ")) layout.rows.push_back(std::move(record));
  }
  const std::vector<std::string>& names = layout.header.cells;
  layout.time = time_column(layout);
  if (!layout.rows.empty() && gives_units(layout.rows[0], layout.time.has_value()))
    layout.rows.erase(layout.rows.begin());
  if (const auto commit = std::ranges::find_if(names, names_commit); commit != names.end()) {
    layout.commit = commit - names.begin();
  }
  return layout;
}

bool names_a_label(std::string_view name) {
  static const RE2 pattern(R"((?i)|#|no\.?|id|index|row|seed|pr|unnamed: \d+|)"
                           R"((?:run|build|pipeline|job)(?:[ _-]?(?:id|number|no\.?|#))?|version)");
  return names_time(name) || names_commit(name) || RE2::FullMatch(name, pattern);
}

}  // namespace meshci::tables
