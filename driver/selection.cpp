#include "driver/selection.h"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "platform/git.h"
#include "platform/tree.h"
#include "recipes/fields.h"

namespace meshci::driver {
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
  for (const std::string& pattern : patterns) {
    std::vector<std::string> matched;
    // An exact name is never a pattern, so the command that a report prints works for any name.
    std::ranges::copy_if(names, std::back_inserter(matched), [&](const std::string& name) {
      return names.contains(pattern) ? name == pattern : platform::matches(pattern, name);
    });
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

Result<void> keep_only_changed(Plan& plan, const recipes::Project& project, const std::string& revision) {
  const auto changed = platform::git_changed_since(project.tree, revision);
  if (!changed) return fail(changed.error());
  // git names the file behind a link. Many jobs share most of their inputs, so each is looked at once.
  std::map<std::string, bool> known;
  const auto is_changed = [&](const std::string& path) {
    const auto [entry, is_new] = known.try_emplace(path);
    std::error_code ignored;
    if (is_new) {
      entry->second = changed->contains(path) ||
                      changed->contains(std::filesystem::relative(project.tree / path, project.tree, ignored));
    }
    return entry->second;
  };
  if (!project.file.empty() && is_changed(std::filesystem::relative(project.file, project.tree))) return {};

  std::set<std::string> names;
  for (const PlannedJob& job : plan.jobs) {
    if (is_changed(job.recipe) || std::ranges::any_of(job.inputs, is_changed)) names.insert(job.name);
  }
  keep(plan, std::move(names));
  std::erase_if(plan.skipped, [&](const SkippedRecipe& skipped) { return !is_changed(skipped.recipe); });
  return {};
}

}  // namespace meshci::driver
