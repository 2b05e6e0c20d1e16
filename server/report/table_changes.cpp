#include "server/report/table_changes.h"

#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "common/core/json.h"

namespace meshci::report {
namespace {

std::optional<double> relative_size(const Change& change) {
  const double share = (change.after - change.before) / std::abs(change.before);
  return std::isfinite(share) ? std::optional(share) : std::nullopt;
}

// The cause came after the first commit, and no later than the second. Either may be empty.
std::pair<std::string, std::string> commit_range(const tables::Table& history, std::size_t metric,
                                                 const Change& change) {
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

Json entry_of(const tables::Table& history, std::size_t metric, const Change& change) {
  const auto text = [](const std::string& value) { return value.empty() ? Json() : Json(value); };
  const auto share = relative_size(change);
  const auto [from, to] = commit_range(history, metric, change);
  return {{"index", change.index},
          {"last", change.last},
          {"before", change.before},
          {"after", change.after},
          {"relative", share ? Json(*share) : Json()},
          {"line", history.rows[change.index].line},
          {"time", text(history.rows[change.index].time)},
          {"commits", to.empty() && from.empty() ? Json() : Json{{"from", text(from)}, {"to", text(to)}}}};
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

std::string table_changes_json(const tables::Table& history, const TableChanges& changes) {
  constexpr auto kKeys = name_list("metrics", "suspects", "drifts");
  Json document = {{"rows", history.rows.size()}};
  for (const std::string_view key : kKeys) document[key] = Json::object();
  for (std::size_t metric = 0; metric < changes.size(); ++metric) {
    const std::string& name = history.metrics[metric].name;
    document["metrics"][name] = Json::array();
    for (const Change& change : changes[metric]) {
      document[kKeys.at(static_cast<std::size_t>(change.kind))][name].push_back(entry_of(history, metric, change));
    }
  }
  document["other_columns"] = history.other_columns;
  return to_text(document, 2) + "\n";
}

}  // namespace meshci::report
