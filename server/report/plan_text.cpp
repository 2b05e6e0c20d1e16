#include "server/report/plan_text.h"

#include <algorithm>

#include <fmt/core.h>

#include "server/report/selection_text.h"

namespace meshci::report {
namespace {

std::string hours_text(double hours) { return fmt::format("{:.{}f}", hours, hours < 1 ? 2 : 1); }

Cell status_of(const PlannedJob& job) {
  if (job.quarantine) return {"quarantined", Tone::faint};
  if (!job.blocked()) return {"ready", Tone::good};
  return job.allow_failure ? Cell{"blocked (allowed)", Tone::warning} : Cell{"blocked", Tone::bad};
}

std::string quarantine_text(const Plan& plan, Style style) {
  std::string text;
  for (const PlannedJob& job : plan.jobs) {
    if (job.quarantine)
      text += style.paint(Tone::faint, fmt::format("quarantined {}: {}", job.name, *job.quarantine)) + "\n";
  }
  return text.empty() ? "" : text + "\n";
}

std::vector<Cell> plan_row(const PlannedJob& job) {
  const bool is_inferred = job.nodes_source == NodesSource::inferred;
  return {status_of(job),
          {job.name},
          {job.cluster},
          {fmt::format("{} x {}{}", job.nodes, job.gpus_per_node, is_inferred ? " (inferred)" : "")},
          {to_short_text(job.time_limit)},
          {hours_text(job.gpu_hours())},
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
    text += style.paint(Tone::faint, fmt::format("skipped {}{}: {}", one.recipe,
                                                 one.variant ? " (" + *one.variant + ")" : "", one.reason)) +
            "\n";
  }
  return text.empty() ? "" : text + "\n";
}

std::string plan_text(const Plan& plan, Style style) {
  std::string text = skipped_text(plan.skipped, style) + quarantine_text(plan, style);
  std::vector<std::vector<Cell>> rows;
  std::ranges::transform(plan.jobs, std::back_inserter(rows), plan_row);
  if (!rows.empty())
    text += table({"STATUS", "JOB", "CLUSTER", "NODES x RANKS", "LIMIT", "GPU-HOURS", "OWNER"}, rows, style) + "\n";
  if (plan.selection) text += selection_text(reason_groups(plan), *plan.selection, style);
  text += problems_of(plan, Severity::warning, style) + problems_of(plan, Severity::error, style);
  return text + plan_summary(plan, style);
}

std::string plan_summary(const Plan& plan, Style style) {
  const auto count = [&](PlanStatus status) { return std::ranges::count(plan.jobs, status, &PlannedJob::status); };
  const auto quarantined = count(PlanStatus::quarantined);
  std::string text =
      style.paint(Tone::strong, fmt::format("{} {}: {} ready, {} blocked, {} skipped{}", plan.project, plan.scope,
                                            count(PlanStatus::ready), count(PlanStatus::blocked), plan.skipped.size(),
                                            quarantined > 0 ? fmt::format(", {} quarantined", quarantined) : ""));
  text += fmt::format("\n{} GPU-hours at the time limits.", hours_text(plan.gpu_hours(PlanStatus::ready)));
  if (count(PlanStatus::blocked) > 0)
    text += fmt::format(" Blocking saved up to {}.", hours_text(plan.gpu_hours_blocked()));
  for (const std::string& note : selection_notes(plan)) text += "\n" + style.paint(Tone::plain, note);
  return plan.has_inferred_nodes() ? fmt::format("{}\n{}\n", text, kInferredCaveat) : text + "\n";
}

}  // namespace meshci::report
