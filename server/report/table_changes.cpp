#include "server/report/table_changes.h"

#include <cmath>

#include <fmt/format.h>

#include "server/report/document_codec.h"

namespace meshci::report {
namespace {

std::optional<double> relative_size(const Change& change) {
  const double share = (change.after - change.before) / std::abs(change.before);
  return std::isfinite(share) ? std::optional(share) : std::nullopt;
}

// The cause came after the first commit, and no later than the second. Either may be empty.
struct CommitRange {
  std::string from;
  std::string to;
};

CommitRange commit_range(const tables::Table& history, std::size_t metric, const Change& change) {
  if (change.kind == ChangeKind::drift) return {history.rows[change.index].commit, history.rows[change.last].commit};
  const auto& values = history.metrics[metric].values;
  std::size_t earlier = change.index - 1;
  while (earlier > 0 && (!values[earlier] || history.rows[earlier].commit.empty())) --earlier;
  return {history.rows[earlier].commit, history.rows[change.index].commit};
}

// Seconds or milliseconds since 1970 are put as a date.
std::string time_text(const tables::TableRow& row) {
  if (row.time.empty()) return fmt::format("line {}", row.line);
  const bool is_epoch =
      (row.time.size() == 10 || row.time.size() == 13) && row.time.find_first_not_of("0123456789") == std::string::npos;
  if (!is_epoch) return row.time;
  return to_iso8601(Time(std::chrono::seconds(std::stoll(row.time.substr(0, 10))))).substr(0, 16) + "Z";
}

std::string when_text(const tables::Table& history, const Change& change) {
  const auto name = [&](std::size_t index) { return time_text(history.rows[index]); };
  return name(change.index) + (change.kind == ChangeKind::drift ? " to " + name(change.last) : "");
}

std::vector<Cell> row_of(const tables::Table& history, std::size_t metric, const Change& change) {
  const auto share = relative_size(change);
  const bool is_alike = number_text(change.before) == number_text(change.after);
  const auto level = [&](double value) { return is_alike ? fmt::format("{:.10g}", value) : number_text(value); };
  const auto [from, to] = commit_range(history, metric, change);
  const auto percent = [](double size) {
    return std::abs(size) < 0.1 ? fmt::format("{:+.2g}%", size) : fmt::format("{:+.1f}%", size);
  };
  return {{history.metrics[metric].name, Tone::strong},
          {share ? percent(*share * 100) : "-"},
          {level(change.before)},
          {level(change.after)},
          {when_text(history, change)},
          {to.empty() ? "" : from.substr(0, 12) + ".." + to.substr(0, 12)}};
}

std::string section(const tables::Table& history, const TableChanges& changes, ChangeKind kind, Style style) {
  constexpr auto kTitles =
      name_list("Confirmed changes", "Suspects: the latest values are far off, and may recover", "Drifts");
  std::vector<std::vector<Cell>> rows;
  bool has_commits = false;
  for (std::size_t metric = 0; metric < changes.size(); ++metric) {
    for (const Change& change : changes[metric]) {
      if (change.kind != kind) continue;
      rows.push_back(row_of(history, metric, change));
      has_commits = has_commits || !rows.back().back().text.empty();
    }
  }
  if (rows.empty()) return "";
  return fmt::format("{}\n{}\n", style.paint(Tone::strong, kTitles.at(static_cast<std::size_t>(kind))),
                     table({"METRIC", "SIZE", "BEFORE", "AFTER", "WHEN", has_commits ? "COMMITS" : ""}, rows, style));
}

void fields(const CommitRange& it, auto&& field) {
  field("from", unless_empty(it.from));
  field("to", unless_empty(it.to));
}

struct TableChange {
  Change change;
  tables::TableRow row;  // The first after the change.
  CommitRange commits;
};

void fields(const TableChange& it, auto&& field) {
  MESHCI_FIELDS(it.change, index, last, before, after);
  field("relative", relative_size(it.change));
  field("line", it.row.line);
  field("time", unless_empty(it.row.time));
  field("commits", it.commits.from.empty() && it.commits.to.empty() ? std::nullopt : std::optional(it.commits));
}

// Confirmed changes have an entry for every metric, and the other kinds only for the metrics that have some.
JsonObject<std::vector<TableChange>> by_metric(const TableChangesDocument& document, ChangeKind kind) {
  const tables::Table& history = document.history;
  JsonObject<std::vector<TableChange>> all;
  for (std::size_t metric = 0; metric < document.changes.size(); ++metric) {
    std::vector<TableChange> some;
    for (const Change& change : document.changes[metric]) {
      if (change.kind == kind)
        some.push_back({change, history.rows[change.index], commit_range(history, metric, change)});
    }
    if (kind == ChangeKind::confirmed || !some.empty())
      all.members.emplace_back(history.metrics[metric].name, std::move(some));
  }
  return all;
}

}  // namespace

std::string table_changes_text(const tables::Table& history, const TableChanges& changes, Style style) {
  std::string text;
  for (const ChangeKind kind : {ChangeKind::confirmed, ChangeKind::suspect, ChangeKind::drift}) {
    text += section(history, changes, kind, style);
  }
  const auto steady = std::ranges::count_if(changes, &std::vector<Change>::empty);
  text += fmt::format("{} of {} moved, over {}.\n", std::ssize(changes) - steady,
                      counted(std::ssize(changes), "metric"), counted(std::ssize(history.rows), "row"));
  if (history.other_columns.empty()) return text;
  return text +
         style.paint(Tone::faint, fmt::format("Not read as metrics: {}.", fmt::join(history.other_columns, ", "))) +
         "\n";
}

void fields(const TableChangesDocument& it, auto&& field) {
  field("rows", it.history.rows.size());
  field("metrics", by_metric(it, ChangeKind::confirmed));
  field("suspects", by_metric(it, ChangeKind::suspect));
  field("drifts", by_metric(it, ChangeKind::drift));
  field("other_columns", it.history.other_columns);
}

MESHCI_DOCUMENT(TableChangesDocument);

}  // namespace meshci::report
