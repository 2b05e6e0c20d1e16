#include "report/plan_text.h"

#include <algorithm>

#include <fmt/core.h>

namespace meshci::report {
namespace {

std::vector<Cell> row_of(const PlannedJob& job) {
  const bool is_inferred = job.nodes_source == NodesSource::inferred;
  const Cell blocked = job.allow_failure ? Cell{"blocked (allowed)", Tone::warning} : Cell{"blocked", Tone::bad};
  return {job.blocked() ? blocked : Cell{"ready", Tone::good},
          {job.name},
          {job.cluster},
          {fmt::format("{} x {}{}", job.nodes, job.gpus_per_node, is_inferred ? " (inferred)" : "")},
          {to_short_text(job.time_limit)},
          {job.owner}};
}

std::string problems_of(const Plan& plan, Severity severity, Style style) {
  std::string text;
  for (const PlannedJob& job : plan.jobs) {
    for (const Problem& problem : job.problems) {
      if (problem.severity == severity) text += problem_text(job, problem, style);
    }
  }
  return text.empty() ? "" : text + "\n";
}

}  // namespace

std::string skipped_text(const std::vector<SkippedRecipe>& skipped, Style style) {
  std::string text;
  for (const SkippedRecipe& one : skipped) {
    text += style.paint(Tone::faint, fmt::format("skipped {}: {}", one.recipe, one.reason)) + "\n";
  }
  return text.empty() ? "" : text + "\n";
}

std::string plan_text(const Plan& plan, Style style) {
  std::string text = skipped_text(plan.skipped, style);
  std::vector<std::vector<Cell>> rows;
  std::ranges::transform(plan.jobs, std::back_inserter(rows), row_of);
  if (!rows.empty()) text += table({"STATUS", "JOB", "CLUSTER", "NODES x RANKS", "LIMIT", "OWNER"}, rows, style) + "\n";
  text += problems_of(plan, Severity::warning, style) + problems_of(plan, Severity::error, style);

  const auto blocked = std::ranges::count_if(plan.jobs, &PlannedJob::blocked);
  text += style.paint(Tone::strong, fmt::format("{} {}: {} ready, {} blocked, {} skipped", plan.project, plan.scope,
                                                std::ssize(plan.jobs) - blocked, blocked, plan.skipped.size()));
  if (std::ranges::count(plan.jobs, NodesSource::inferred, &PlannedJob::nodes_source) > 0) {
    text +=
        "\nAn inferred count is the fewest nodes on which the mesh starts. The model may need more to fit in memory.";
  }
  return text + "\n";
}

}  // namespace meshci::report
