#include "scheduler/policy/trials.h"

#include <algorithm>

#include <fmt/core.h>

namespace meshci::policy {

double trial_budget(const TrialPolicy& policy, const Plan& plan, const std::vector<TrialCandidate>& candidates) {
  double budget = plan.gpu_hours(PlanStatus::ready) / 10;
  for (const TrialCandidate& one : candidates) budget = std::max(budget, one.gpu_hours);
  return policy.gpu_hours.value_or(budget);
}

std::map<std::string, std::string> sitting_out(std::vector<TrialCandidate> candidates, double gpu_hours) {
  const auto is_recovering = [](const TrialCandidate& one) { return one.passes > 0 && one.passes < one.passes_needed; };
  std::ranges::stable_sort(candidates, {}, [&](const TrialCandidate& one) {
    return std::tuple(!is_recovering(one), one.every - one.rested, one.gpu_hours);
  });
  std::map<std::string, std::string> reasons;
  for (const TrialCandidate& one : candidates) {
    if (one.every == 0) {
      reasons[one.name] = "";
    } else if (const int wait = one.every - one.rested - 1; wait > 0 && !is_recovering(one)) {
      reasons[one.name] = wait == 1 ? "tried again in the next run" : fmt::format("tried again in {} runs", wait);
    } else if (one.gpu_hours > gpu_hours) {
      reasons[one.name] = fmt::format("its trial may take {:.3g} GPU-hours, and {:.3g} of trials.gpu_hours are left",
                                      one.gpu_hours, gpu_hours);
    } else {
      gpu_hours -= one.gpu_hours;
    }
  }
  return reasons;
}

}  // namespace meshci::policy
