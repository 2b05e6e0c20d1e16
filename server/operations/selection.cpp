#include "server/operations/selection.h"

#include <set>

#include <fmt/core.h>

#include "common/platform/git.h"
#include "recipes/fields.h"
#include "server/operations/claims.h"
#include "store/history/lookup.h"

namespace meshci::operations {
namespace {

void keep(Plan& plan, std::set<std::string> names) {
  for (const PlannedJob& job : plan.jobs) {
    if (job.needs && names.contains(job.name)) names.insert(*job.needs);
  }
  std::erase_if(plan.jobs, [&](const PlannedJob& job) { return !names.contains(job.name); });
}

}  // namespace

Result<void> keep_only_jobs(Plan& plan, const std::vector<std::string>& patterns) {
  std::set<std::string> names;
  for (const PlannedJob& job : plan.jobs) names.insert(job.name);
  std::set<std::string> kept;
  for (const std::string& pattern : history::patterns_in(patterns, names)) {
    const std::set<std::string> matched = history::names_matching(names, {pattern});
    if (matched.empty()) {
      for (const SkippedRecipe& skipped : plan.skipped) {
        if (platform::Path(skipped.recipe).stem() != pattern) continue;
        return fail({skipped.recipe, 0, "this recipe is skipped: " + skipped.reason});
      }
      const auto likely = recipes::nearest(pattern, names);
      return fail(
          {.message = fmt::format("no job of scope {} matches '{}'", plan.scope, pattern),
           .fix = likely ? fmt::format("did you mean {}?", *likely) : "`meshci plan` without --job lists them"});
    }
    kept.insert(matched.begin(), matched.end());
  }
  keep(plan, std::move(kept));
  plan.skipped.clear();
  return {};
}

void mark_touched(Plan& plan, const recipes::Project& project, const Since& since) {
  auto changed =
      platform::git_changed_since(since.commit ? since.repository : project.tree, since.revision, since.commit);
  if (!changed) return;
  Claims claims(project.tree, std::move(*changed));
  for (PlannedJob& job : plan.jobs) job.touched = !claims.claim(job).empty();
}

}  // namespace meshci::operations
