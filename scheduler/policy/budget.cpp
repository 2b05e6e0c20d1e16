#include "scheduler/policy/budget.h"

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include <fmt/core.h>

#include "common/core/words.h"

namespace meshci::policy {
namespace {

using namespace std::chrono_literals;

// A job that prints no steps and fails later than this was not starting up.
constexpr auto kStartUp = 15min;

const Diagnosis* death_at_start_up(const Job& job) {
  if (job.status != JobStatus::failed || job.is_excused() || job.attempts.empty()) return nullptr;
  const Attempt& last = *job.last_attempt();
  if (!last.diagnosis || !last.started_at || last.metrics.steps > 0 || last.ended_at > *last.started_at + kStartUp) {
    return nullptr;
  }
  // More nodes are the cure for the first two, and the others say nothing of the code.
  constexpr Category kNoWarning[] = {Category::cuda_oom, Category::host_oom, Category::time_limit, Category::cancelled,
                                     Category::preempted};
  return std::ranges::count(kNoWarning, last.diagnosis->category) == 0 ? &*last.diagnosis : nullptr;
}

bool has_started_up(const Job& job) {
  return job.status == JobStatus::passed || (!job.attempts.empty() && job.last_attempt()->metrics.steps > 0);
}

bool is_in_cover(const JobPlan& job) { return job.choice && job.choice->is_in_cover; }

auto place_in_order(const JobPlan& job) {
  return std::tuple(!is_in_cover(job), !job.touched, job.nodes, job.gpu_hours());
}

}  // namespace

std::vector<const Job*> starting_order(const Pipeline& pipeline) {
  std::vector<const Job*> queued;
  for (const Job& job : pipeline.jobs) {
    if (job.status == JobStatus::queued) queued.push_back(&job);
  }
  std::ranges::stable_sort(queued, {},
                           [](const Job* job) { return std::tuple(job->failures() == 0, place_in_order(job->plan)); });
  return queued;
}

std::optional<Hold> hold_on(const Pipeline& pipeline, const Cluster& cluster) {
  struct Deaths {
    std::set<std::string_view> recipes;  // The variants of one recipe are related, so they count once.
    int fewest_nodes = kMaxNodes;
    const Diagnosis* example = nullptr;
  };
  std::map<std::string_view, Deaths> by_signature;
  for (const Job& job : pipeline.jobs) {
    if (job.plan.cluster != cluster.name) continue;
    if (const Diagnosis* diagnosis = death_at_start_up(job)) {
      Deaths& deaths = by_signature[diagnosis->signature];
      deaths.recipes.insert(job.plan.recipe);
      deaths.fewest_nodes = std::min(deaths.fewest_nodes, job.plan.nodes);
      deaths.example = diagnosis;
    }
  }
  if (by_signature.empty() || pipeline.policy.hold_after == 0) return std::nullopt;
  const Deaths& most =
      std::ranges::max_element(by_signature, {}, [](const auto& one) { return one.second.recipes.size(); })->second;
  if (std::ssize(most.recipes) < pipeline.policy.hold_after) return std::nullopt;
  std::set<std::string_view> started;
  for (const Job& job : pipeline.jobs) {
    if (job.plan.cluster == cluster.name && has_started_up(job)) started.insert(job.plan.recipe);
  }
  if (most.recipes.size() <= started.size()) return std::nullopt;
  return Hold{most.fewest_nodes, fmt::format("held: {} recipes died at start-up with one {}", most.recipes.size(),
                                             words_of(most.example->category))};
}

Budget::Budget(const Pipeline& pipeline)
    : limit_(pipeline.policy.gpu_hours.value_or(std::numeric_limits<double>::infinity())),
      used_(pipeline.gpu_hours_used()) {
  for (const Job& job : pipeline.jobs) {
    if (job.status == JobStatus::running) reserve(job);
  }
}

bool Budget::fits_now(const Job& job) const {
  return used_ + reserved_ + (is_in_cover(job.plan) ? 0 : kept_) + job.plan.gpu_hours() <= limit_;
}

void Budget::keep_for(const Job& job) {
  if (is_in_cover(job.plan) && may_yet_fit(job)) kept_ += job.plan.gpu_hours();
}

std::string Budget::refusal(const Job& job) const {
  return fmt::format("over budget: {} may take {:.4g} GPU-hours, and {:.4g} of {:.4g} are left",
                     job.failures() > 0 ? "a retry" : "it", job.plan.gpu_hours(), std::max(limit_ - used_, 0.0),
                     limit_);
}

std::vector<std::string> beyond_budget(const std::vector<PlannedJob>& jobs, double gpu_hours) {
  std::vector<const PlannedJob*> ready;
  for (const PlannedJob& job : jobs) {
    if (job.status() == PlanStatus::ready && (!job.needs || !job.work.command.empty())) ready.push_back(&job);
  }
  std::ranges::stable_sort(ready, {}, [](const PlannedJob* job) {
    return std::tuple(!is_in_cover(*job), job->needs.has_value(), place_in_order(*job));
  });
  std::vector<std::string> left_out;
  for (const PlannedJob* job : ready) {
    if (job->gpu_hours() <= gpu_hours && std::ranges::count(left_out, job->needs) == 0) {
      gpu_hours -= job->gpu_hours();
    } else {
      left_out.push_back(job->name);
    }
  }
  return left_out;
}

std::optional<Problem> suggest_time(const PlannedJob& job, const std::vector<std::chrono::microseconds>& passes) {
  constexpr std::size_t kFewestPasses = 3;
  if (passes.size() < kFewestPasses) return std::nullopt;
  const auto longest = std::ranges::max(passes);
  const auto fitting = std::chrono::ceil<std::chrono::minutes>((longest * 3 / 2) + 2min);
  const bool is_tight = longest > job.time_limit * 9 / 10;
  // A long limit keeps a job out of the gaps that a queue backfills, and ties up the budget.
  const bool is_loose = job.time_limit >= 2 * fitting && job.time_limit >= fitting + 15min;
  if (!is_tight && !is_loose) return std::nullopt;
  return Problem{ProblemCode::time_limit_unfit, Severity::warning,
                 fmt::format("ci.time is {}, and the longest of its last {} passes took {}",
                             to_short_text(job.time_limit), passes.size(), to_short_text(longest)),
                 job.ci_line, fmt::format(R"(set ci.time to "{:02}:{:02}:00")", fitting / 1h, fitting.count() % 60)};
}

}  // namespace meshci::policy
