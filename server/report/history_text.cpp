#include "server/report/history_text.h"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "common/core/words.h"
#include "server/report/diagnosis_text.h"
#include "server/report/phrases.h"
#include "server/report/tally.h"

namespace meshci::report {
namespace {

Cell result_cell(const std::optional<history::RunFailure>& failure) {
  if (!failure) return {"passed", Tone::good};
  return {fmt::format("{}: {}", status_text(JobStatus::failed, failure->excused), words_of(failure->category)),
          failure->excused ? Tone::warning : Tone::bad};
}

}  // namespace

std::string warnings_text(const Pipeline& pipeline, const Review& review, Style style) {
  std::string text;
  for (const Job& job : pipeline.jobs) {
    if (job.status != JobStatus::passed || job.last_attempt()->findings.empty()) continue;
    Labelled lines(style);
    for (const Finding& finding : job.last_attempt()->findings) lines.add("finding", finding.message);
    lines.add_contrast(review, job);
    if (!job.plan.owner.empty()) lines.add("owner", job.plan.owner);
    text += fmt::format("{} {}\n{}\n", style.paint(Tone::warning, "passed with warnings:"),
                        style.paint(Tone::strong, job.plan.name), lines.text());
  }
  return text;
}

std::string comparison_text(const std::vector<Finding>& findings, std::size_t steps, Style style) {
  const bool has_error = std::ranges::count(findings, Severity::error, &Finding::severity) > 0;
  Labelled lines(style);
  for (const Finding& finding : findings)
    lines.add(name_of(finding.severity), fmt::format("{}: {}", words_of(finding.kind), finding.message));
  return fmt::format("{}: {} compared\n{}",
                     has_error ? style.paint(Tone::bad, "regressed") : style.paint(Tone::good, "match"),
                     counted(static_cast<std::int64_t>(steps), "step"), lines.text());
}

std::string acceptances_text(const std::vector<Acceptance>& acceptances, Style style) {
  std::vector<std::vector<Cell>> rows;
  rows.reserve(acceptances.size());
  for (const Acceptance& one : acceptances) {
    rows.push_back({{day_text(one.time)},
                    {one.project},
                    {one.job},
                    {milestone_text(one.run)},
                    {one.golden.value_or("none: a baseline")},
                    {one.who},
                    {one.why}});
  }
  return table({"DAY", "PROJECT", "JOB", "RUN", "GOLDEN FILE", "WHO", "WHY"}, rows, style);
}

std::string baseline_text(const std::string& job) {
  return fmt::format(
      "No file was written for {}, which has no golden file. This run is now its baseline on its branch. To keep the "
      "numbers in the tree, give the recipe a ci.golden.\n",
      job);
}

std::string shifts_text(const std::vector<Shift>& shifts, Style style) {
  std::string text;
  for (const auto& [kind, heading] :
       {std::pair(ChangeKind::confirmed, "Confirmed"), std::pair(ChangeKind::suspect, "Suspect"),
        std::pair(ChangeKind::drift, "Drifting")}) {
    std::vector<std::vector<Cell>> rows;
    for (const Shift& one : shifts) {
      if (one.kind != kind) continue;
      rows.push_back({{day_text(one.to.time)},
                      {one.job},
                      {one.metric},
                      {move_text(one.before, one.after)},
                      one.is_worse ? Cell{"worse", Tone::bad} : Cell{"better", Tone::good},
                      {one.culprit ? culprit_text(*one.culprit) : range_text(one.from, one.to)}});
    }
    if (rows.empty()) continue;
    text += (text.empty() ? "" : "\n") + style.paint(Tone::strong, heading) + "\n" +
            table({"DAY", "JOB", "METRIC", "CHANGE", "IS", "COMMITS"}, rows, style);
  }
  return text;
}

std::string flaky_text(const std::vector<FlakyJob>& jobs, Style style) {
  std::vector<std::vector<Cell>> rows;
  rows.reserve(jobs.size());
  for (const auto& [job, owner, flakiness] : jobs)
    rows.push_back({{job}, {owner}, {rate_text(flakiness)}, {flakiness.commit.substr(0, 8)}, {flakiness.summary}});
  return table({"JOB", "OWNER", "RATE", "SEEN AT", "CAUSE"}, rows, style);
}

std::string history_text(const history::JobHistory& history, Style style) {
  std::map<std::string, std::map<std::int64_t, double>> columns;  // By metric and pipeline.
  for (const Series& series : history.series) {
    for (std::size_t index = 0; index < series.values.size(); ++index)
      columns[series.metric][series.pipelines[index]] = series.values[index];
  }
  for (const auto& [where, failure] : history.runs) {
    if (!failure) continue;
    for (const auto& [metric, value] : failure->reached) columns[metric][where.pipeline] = value;
  }
  std::vector<std::string> headings = {"PIPELINE", "DAY", "COMMIT", "RESULT"};
  for (const auto& column : columns) headings.push_back(column.first);
  std::vector<std::vector<Cell>> rows;
  for (const auto& [where, failure] : history.runs) {
    auto& row = rows.emplace_back(std::vector<Cell>{
        {std::to_string(where.pipeline)}, {day_text(where.time)}, {where.commit.substr(0, 8)}, result_cell(failure)});
    for (const auto& [metric, values] : columns)
      row.push_back({values.contains(where.pipeline) ? number_text(values.at(where.pipeline)) : "-"});
  }
  return table(headings, rows, style);
}

std::string environment_text(const Attempt& attempt, const Environment& environment, Style style) {
  Labelled lines(style);
  lines.add("hosts", some_of(attempt.placement.hosts));
  if (!attempt.engine_job.image.empty()) lines.add("image", attempt.engine_job.image);
  for (const auto& [name, version] : environment.versions) lines.add(name, version);
  std::vector<std::vector<Cell>> rows;
  rows.reserve(environment.packages.size());
  for (const auto& [name, version] : environment.packages) rows.push_back({{name}, {version}});
  return lines.text() + (rows.empty() ? "" : "\n" + table({"PACKAGE", "VERSION"}, rows, style));
}

std::string quarantines_text(const std::vector<Quarantine>& quarantines, Time now, Style style) {
  std::string text;
  for (const Quarantine& one : quarantines) {
    Labelled lines(style);
    lines.add("covers", one.summary);
    lines.add("reason", one.reason);
    lines.add("link", one.link);
    lines.add("owner", one.owner);
    lines.add("until", day_text(std::min(one.expires_at, one.lifted_at.value_or(one.expires_at))));
    lines.add("tried", one.every == 1 ? "in every run" : fmt::format("in one run of {}", one.every));
    text += fmt::format("{}Quarantine {} {}: {}\n{}", text.empty() ? "" : "\n", one.id, one.status_at(now),
                        style.paint(Tone::strong, one.project + " " + one.job), lines.text());
  }
  return text;
}

}  // namespace meshci::report
