#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/core/words.h"
#include "server/report/pipeline_text.h"

namespace meshci::report {
namespace {

using Lines = std::vector<std::string>;

const Diagnosis* last_diagnosis(const Job& job) {
  const auto found = std::ranges::find_if(job.attempts.rbegin(), job.attempts.rend(),
                                          [](const Attempt& attempt) { return attempt.diagnosis.has_value(); });
  return found == job.attempts.rend() ? nullptr : &*found->diagnosis;
}

void add_retries(const Pipeline& pipeline, const Job& job, const Invocation& invocation, Lines& lines) {
  for (const Attempt& attempt : job.attempts) {
    if (&attempt == job.last_attempt() || !attempt.diagnosis) continue;
    const Diagnosis& diagnosis = *attempt.diagnosis;
    const std::string where = diagnosis.hosts.empty() ? "" : fmt::format(" on {}", fmt::join(diagnosis.hosts, ", "));
    lines.push_back(fmt::format("{} {}. Attempt {} met {}{}: {}", job.plan.name,
                                job.passed_on_retry() ? "passed on retry" : "was retried", attempt.number,
                                words_of(diagnosis.category), where, diagnosis.summary));
    lines.push_back("  " + invocation.command({"logs", std::to_string(pipeline.id), job.plan.name, "--attempt",
                                               std::to_string(attempt.number)}));
  }
}

void add_spending(const Pipeline& pipeline, Lines& lines) {
  if (const auto held = std::ranges::count(pipeline.jobs, Withheld::held, &Job::withheld); held > 0) {
    lines.push_back(
        fmt::format("Holding {} saved up to {} GPU-hours. Mend the failure at start-up, or run with --hold-after 0.",
                    counted(held, "larger job"), number_text(pipeline.gpu_hours_held())));
  }
  if (!pipeline.policy.gpu_hours) return;
  const auto left_out = std::ranges::count(pipeline.jobs, Withheld::over_budget, &Job::withheld);
  lines.push_back(fmt::format("{} of {} GPU-hours were used{}.", number_text(pipeline.gpu_hours_used()),
                              number_text(pipeline.policy.gpu_hours),
                              left_out == 0 ? "" : fmt::format(", and {} did not fit", counted(left_out, "job"))));
}

}  // namespace

std::string night_text(const Pipeline& pipeline, const Invocation& invocation, Style style) {
  Lines lines;
  for (const Job& job : pipeline.jobs) add_retries(pipeline, job, invocation, lines);
  for (const Exclusion& exclusion : pipeline.exclusions) {
    lines.push_back(fmt::format("{} of cluster {} is excluded until {} UTC, after {}.", exclusion.host,
                                exclusion.cluster, to_iso8601(exclusion.until).substr(0, 16).replace(10, 1, " "),
                                exclusion.reason));
  }
  add_spending(pipeline, lines);
  std::string text;
  for (const std::string& line : lines) text += style.paint(Tone::plain, line) + "\n";
  return text.empty() ? "" : text + "\n";
}

std::string remark_text(const Job& job) {
  const Diagnosis* earlier = last_diagnosis(job);
  if (job.passed_on_retry() && earlier != nullptr)
    return fmt::format("passed on retry, after {}", words_of(earlier->category));
  if (job.status != JobStatus::running || job.last_attempt()->engine_job.waiting_for().empty()) return "";
  return "waiting: " + job.last_attempt()->engine_job.waiting_for();
}

}  // namespace meshci::report
