#include "server/operations/selection.h"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "common/core/text.h"
#include "common/platform/git.h"
#include "common/platform/process.h"
#include "common/platform/tree.h"
#include "recipes/fields.h"
#include "store/history/lookup.h"

namespace meshci::operations {
namespace {

void keep(Plan& plan, std::set<std::string> names) {
  for (const PlannedJob& job : plan.jobs) {
    if (job.needs && names.contains(job.name)) names.insert(*job.needs);
  }
  std::erase_if(plan.jobs, [&](const PlannedJob& job) { return !names.contains(job.name); });
}

Result<std::set<std::string>> paths_changed(const recipes::Project& project, const Since& since) {
  return platform::git_changed_since(since.commit ? platform::Path(since.repository) : project.tree, since.revision,
                                     since.commit);
}

// As in a scope's patterns, only `**` crosses folders. One that matches a folder covers all that is in it.
bool is_under(std::string_view pattern, std::string_view path) {
  if (pattern.empty()) return true;
  std::string_view later_parts = pattern;
  const std::string part(take_until(later_parts, '/'));
  if (part == "." || part == "**") {
    if (is_under(later_parts, path)) return true;
    take_until(path, '/');
    return part == "**" && !path.empty() && is_under(pattern, path);
  }
  return !path.empty() && platform::matches(part, std::string(take_until(path, '/'))) && is_under(later_parts, path);
}

class Changes {
 public:
  Changes(platform::Path tree, std::set<std::string> paths) : tree_(std::move(tree)), paths_(std::move(paths)) {}

  const std::set<std::string>& paths() const { return paths_; }
  bool is_claimed(const std::string& path) const { return claimed_.contains(path); }

  // Returns whether the file has changed. git names the file behind a link. Many jobs share most of their inputs, so
  // each is looked at once.
  bool claim(const std::string& path) {
    const auto [entry, is_new] = known_.try_emplace(path);
    if (!is_new) return entry->second;
    std::error_code ignored;
    for (const std::string& name : {path, std::filesystem::relative(tree_ / path, tree_, ignored).string()}) {
      if (!paths_.contains(name)) continue;
      claimed_.insert(name);
      entry->second = true;
    }
    return entry->second;
  }

  bool claim(const PlannedJob& job) {
    bool has_changed = claim(job.recipe);
    for (const std::string& path : job.inputs) has_changed = claim(path) || has_changed;
    return has_changed;
  }

 private:
  platform::Path tree_;
  std::set<std::string> paths_;
  std::set<std::string> claimed_;
  std::map<std::string, bool> known_;
};

std::set<std::string> git_scripts_with(const platform::Path& tree, const std::string& word,
                                       const std::optional<std::string>& commit) {
  const platform::Captured found =
      platform::capture({.argv = {"git", "--no-optional-locks", "-C", tree, "grep", "-lzwF", "--no-full-name",
                                  "--no-color", "-e", word, commit.value_or("--untracked"), "--", "*.py", "*.sh"}},
                        std::chrono::minutes(2));
  // It exits with 1, and says nothing, if no file has the word.
  if (!found.ok() && !found.errors.empty())
    throw EnvironmentError("git could not search " + tree.string() + ": " + found.errors);
  std::set<std::string> paths;
  for (const std::string_view path : split(found.output, '\0'))
    paths.emplace(path.substr(commit ? commit->size() + 1 : 0));
  return paths;
}

// A module that one job names may be imported by code that the others run.
std::optional<std::string> importer_of(const platform::Path& path, const Since& since) {
  if (path.extension() != ".py") return std::nullopt;
  if (path.stem() == "__init__") return "its package";
  std::set<std::string> users = git_scripts_with(since.repository, path.stem(), since.commit);
  users.erase(path);
  return users.empty() ? std::nullopt : std::optional(*users.begin());
}

// Empty if the claims say which jobs the change can affect.
std::string why_all_jobs(const Changes& changes, const recipes::Project& project, const Since& since) {
  for (const std::string& path : changes.paths()) {
    const auto has_it = [&](const std::string& pattern) { return is_under(pattern, path); };
    if (!changes.is_claimed(path) && std::ranges::none_of(project.documentation, has_it))
      return fmt::format("{} has changed, and no job claims it", path);
  }
  for (const std::string& path : changes.paths()) {
    if (const auto importer = changes.is_claimed(path) ? importer_of(path, since) : std::nullopt)
      return fmt::format("{} has changed, and {} may import it", path, *importer);
  }
  return "";
}

// A job may name a file that it does not claim, such as a tutorial that its command runs.
bool mentions_file(const PlannedJob& job, const platform::Path& path) {
  const std::string name = path.filename();
  return has(job.work.command, path.extension() == ".py" ? path.stem().string() : name) || has(job.work.config, name);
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

Result<void> keep_only_changed(Plan& plan, const recipes::Project& project, const Since& since) {
  auto changed = paths_changed(project, since);
  if (!changed) return fail(changed.error());
  Changes changes(project.tree, std::move(*changed));
  if (!project.file.empty() && changes.claim(std::filesystem::relative(project.file, project.tree))) {
    return {};
  }
  std::set<std::string> names;
  for (const PlannedJob& job : plan.jobs) {
    if (changes.claim(job)) names.insert(job.name);
  }
  for (const SkippedRecipe& skipped : plan.skipped) changes.claim(skipped.recipe);
  if (!why_all_jobs(changes, project, since).empty()) return {};
  for (const PlannedJob& job : plan.jobs) {
    if (std::ranges::any_of(changes.paths(), [&](const std::string& path) { return mentions_file(job, path); }))
      names.insert(job.name);
  }
  keep(plan, std::move(names));
  std::erase_if(plan.skipped, [&](const SkippedRecipe& skipped) { return !changes.claim(skipped.recipe); });
  return {};
}

void mark_touched(Plan& plan, const recipes::Project& project, const Since& since) {
  auto changed = paths_changed(project, since);
  if (!changed) return;
  Changes changes(project.tree, std::move(*changed));
  for (PlannedJob& job : plan.jobs) job.touched = changes.claim(job);
}

}  // namespace meshci::operations
