#include "server/operations/diff.h"

#include <fmt/core.h>

#include "common/platform/git.h"
#include "server/operations/revision.h"

namespace meshci::operations {
namespace {

std::vector<InputError> warnings_about(const DiffRequest& asked, const std::vector<NewPipeline>& both,
                                       const Source& today) {
  std::vector<InputError> warnings;
  if (both.front().jobs.empty()) {
    warnings.push_back(
        {.message = fmt::format("{} has no such job", asked.before), .fix = "--todays-recipe runs it there too"});
  }
  if (today.dirty && (both.front().source.commit == today.commit || both.back().source.commit == today.commit)) {
    warnings.push_back(
        {.message = "your uncommitted changes are in neither run", .fix = "commit them to have them compared"});
  }
  return warnings;
}

}  // namespace

Result<PreparedDiff> diff(Request request, const DiffRequest& asked, const store::StateDir& state, Time now) {
  const auto named = plan_named_jobs(request, {asked.after, asked.before}, state);
  if (!named) return fail(named.error());
  const auto before = platform::git_commit_of(request.tree, asked.before);
  if (!before) return fail(before.error());
  const auto after = platform::git_commit_of(request.tree, asked.after);
  if (!after) return fail(after.error());
  const Source today = source_of(request, named->project);
  request.branch = today.branch;
  request.purpose = Purpose::comparison;
  Rerun rerun{.request = std::move(request)};
  for (const PlannedJob& job : named->plan.jobs) rerun.keys.insert(job.key());

  auto chosen = choose_recipe(rerun, {*before, *after}, asked.after, asked.todays_recipe, state);
  if (!chosen) return fail(chosen.error());
  for (const Result<Planned>& planned : chosen->plans) {
    if (!planned) return fail(planned.error());
  }
  if (!chosen->has_jobs()) {
    return fail({.message = fmt::format("neither {} nor {} has such a job", asked.before, asked.after),
                 .fix = "commit its recipe, or have --todays-recipe replace its file"});
  }
  rerun.todays_recipe = chosen->todays_recipe;
  PreparedDiff prepared{.uses_todays_recipe = !rerun.todays_recipe.empty()};
  for (const Result<Planned>& planned : chosen->plans) add_new_warnings(prepared.warnings, planned->warnings);
  prepared.pipelines.push_back(prepare_rerun(rerun, *before, std::move(*chosen->plans.front()), state, now));
  prepared.pipelines.push_back(prepare_rerun(rerun, *after, std::move(*chosen->plans.back()), state, now));
  if (!prepared.uses_todays_recipe)
    add_new_warnings(prepared.warnings, warnings_about(asked, prepared.pipelines, today));
  return prepared;
}

}  // namespace meshci::operations
