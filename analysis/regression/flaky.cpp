#include "analysis/regression/flaky.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

namespace meshci::regression {
namespace {

bool is_job_failure(const Run& run) { return run.diagnosis && !run.diagnosis->is_infrastructure(); }

using Conditions = std::tuple<std::string, std::string, std::string>;
Conditions conditions_of(const Run& run) { return {run.where.commit, run.variable, run.surroundings}; }

// Returns the failures that may be flakes. A long series of failures is a breakage, and would only inflate the rate.
// Once the series has ended, those of its failures whose commits also passed count as flakes after all.
std::vector<const Run*> without_breakages(const std::vector<Run>& runs, const std::set<Conditions>& passed) {
  std::vector<const Run*> kept;
  for (auto begin = runs.begin(); begin != runs.end();) {
    const auto end = std::find_if(begin, runs.end(), [](const Run& run) { return run.passed(); });
    const bool is_breakage = std::count_if(begin, end, is_job_failure) >= kFailuresOfABreakage;
    for (auto run = begin; run != end; ++run) {
      if (is_job_failure(*run) && (!is_breakage || (begin != runs.begin() && passed.contains(conditions_of(*run)))))
        kept.push_back(&*run);
    }
    begin = end == runs.end() ? end : end + 1;
  }
  return kept;
}

}  // namespace

std::optional<Flakiness> flakiness_of(const std::vector<Run>& runs) {
  if (std::ranges::none_of(runs, is_job_failure)) return std::nullopt;
  std::set<Conditions> passed;
  for (const Run& run : runs) {
    if (run.passed()) passed.insert(conditions_of(run));
  }
  const std::vector<const Run*> failures = without_breakages(runs, passed);
  Flakiness found;
  for (const Run* run : failures) {
    if (!passed.contains(conditions_of(*run))) continue;
    if (found.signatures.empty()) found = {.summary = run->diagnosis->summary, .commit = run->where.commit};
    found.signatures.insert(run->diagnosis->signature);
  }
  if (found.signatures.empty()) return std::nullopt;
  for (const Run* run : failures) found.failures += found.signatures.contains(run->diagnosis->signature) ? 1 : 0;
  found.runs = found.failures + static_cast<int>(std::ranges::count_if(runs, &Run::passed));
  return found;
}

int passes_needed(const TrialPolicy& policy, double flaky_rate) {
  constexpr double kMostForFlakes = 20;
  if (flaky_rate <= 0 || flaky_rate >= 1) return policy.passes;
  const double by_chance = std::min(std::ceil(std::log(0.05) / std::log(1 - flaky_rate)), kMostForFlakes);
  return std::max(policy.passes, static_cast<int>(by_chance));
}

}  // namespace meshci::regression
