#include "scheduler/policy/excuses.h"

#include <algorithm>
#include <map>

namespace meshci::policy {
namespace {

using RecipeVariant = std::pair<std::string, std::optional<std::string>>;

Excuse absence_of(const PlannedJob& job, const Plan& after) {
  const auto skipped = std::ranges::find_if(after.skipped, [&](const SkippedRecipe& one) {
    return one.recipe == job.recipe && (!one.variant || one.variant == job.variant);
  });
  if (skipped == after.skipped.end()) return {ExcuseKind::removed, job.name, job.recipe};
  return {ExcuseKind::turned_off, job.name, skipped->reason};
}

void add_excuses(const PlannedJob& before, const PlannedJob& after, std::vector<Excuse>& excuses) {
  if (after.quarantine) return excuses.push_back({ExcuseKind::turned_off, after.name, *after.quarantine});
  const Expectation& was = before.work.expectation;
  const Expectation& is = after.work.expectation;
  if (after.allow_failure && !before.allow_failure) excuses.push_back({ExcuseKind::allowed_to_fail, after.name});
  // Whether a tolerance is looser can depend on the job's numbers, so any change counts.
  if (is.tolerance != was.tolerance) excuses.push_back({ExcuseKind::tolerance, after.name});
  if (is.golden_text != was.golden_text)
    excuses.push_back({ExcuseKind::golden, after.name, after.golden.value_or(before.golden.value_or(""))});
  if (is.baseline != was.baseline) excuses.push_back({ExcuseKind::baseline, after.name, is.baseline});
}

}  // namespace

std::vector<Excuse> excuses_between(const Plan& before, const Plan& after) {
  std::map<RecipeVariant, const PlannedJob*> unmatched;
  for (const PlannedJob& job : after.jobs) unmatched[{job.recipe, job.variant}] = &job;
  std::vector<Excuse> excuses;
  for (const PlannedJob& job : before.jobs) {
    const auto now = unmatched.extract({job.recipe, job.variant});
    if (job.quarantine) continue;
    if (now) {
      add_excuses(job, *now.mapped(), excuses);
    } else {
      excuses.push_back(absence_of(job, after));
    }
  }
  for (const auto& [key, job] : unmatched) {
    if (job->allow_failure && !job->quarantine) excuses.push_back({ExcuseKind::allowed_to_fail, job->name});
  }
  return excuses;
}

}  // namespace meshci::policy
