#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "analysis/triage/files.h"
#include "common/core/text.h"
#include "common/platform/random.h"
#include "server/operations/revision.h"

namespace meshci::operations {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostKeptBytes = 64 << 20;  // Of each file.
constexpr const char* kReplacing = "replacing";
constexpr const char* kAdding = "adding";

// Every word may be a path, or a module's name.
void add_words(std::string_view text, std::set<std::string>& paths) {
  for (std::string& word : words_in(text, " \t\n'\"=;&|<>(),:")) {
    paths.insert(word);
    std::ranges::replace(word, '.', '/');
    paths.insert(word + ".py");
  }
}

std::set<std::string> paths_named_by(const PlannedJob& job) {
  std::set<std::string> paths = job.inputs;
  add_words(job.work.command, paths);
  for (const auto& [key, value] : triage::settings_of(job.work, triage::Lists::joined)) add_words(value, paths);
  return paths;
}

// A file that a link leads to does not count, since what is outside the tree is today's in any case.
bool is_file_of(const platform::Path& tree, const platform::Path& path) {
  std::error_code error;
  return path.is_relative() && fs::is_regular_file(tree / path, error) &&
         fs::canonical(tree / path, error) == tree / path;
}

void copy_into(const platform::Path& from, const platform::Path& exported, bool replaces) {
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(from, absent)) {
    const platform::Path to = exported / entry.path().lexically_relative(from);
    // Nothing is written through one of the commit's links.
    if (!entry.is_regular_file() || fs::weakly_canonical(to.parent_path()) != to.parent_path()) continue;
    if (!replaces && fs::exists(fs::symlink_status(to))) continue;
    fs::create_directories(to.parent_path());
    fs::remove_all(to);
    fs::copy_file(entry.path(), to);
  }
}

}  // namespace

Result<std::string> keep_recipes(const std::vector<PlannedJob>& jobs, const platform::Path& tree, bool is_asked,
                                 const store::StateDir& state) {
  std::map<platform::Path, const char*> wanted = {{"meshci.yaml", kReplacing}};
  for (const PlannedJob& job : jobs) {
    if (std::error_code ignored; !fs::is_regular_file(tree / job.recipe, ignored))
      return fail({job.recipe, 0, "today's tree has no such recipe", "leave --todays-recipe out"});
    wanted[job.recipe] = is_asked || !job.recipe.ends_with(".py") ? kReplacing : kAdding;
    for (const std::string& path : paths_named_by(job)) {
      const platform::Path normal = platform::Path(path).lexically_normal();
      // Automodel lists the recipes of a scope in a file such as nightly_recipes.yml.
      if (is_file_of(tree, normal)) wanted.try_emplace(normal, path.ends_with("_recipes.yml") ? kReplacing : kAdding);
    }
  }
  const platform::Path draft = state.kept_recipes(platform::random_key());
  std::size_t digest = 0;
  for (const auto& [path, how] : wanted) {
    const auto text = platform::read_input(tree / path, kMostKeptBytes);
    if (!text) continue;
    digest = std::hash<std::string>()(fmt::format("{} {} {} {}", digest, how, path.string(), *text));
    fs::create_directories((draft / how / path).parent_path());
    fs::copy_file(tree / path, draft / how / path);
  }
  std::string name = fmt::format("{:016x}", digest);
  std::error_code is_there_already;
  fs::rename(draft, state.kept_recipes(name), is_there_already);
  platform::remove_tree(draft);
  return name;
}

void lay_recipes_over(const platform::Path& exported, const std::string& name, const store::StateDir& state) {
  const platform::Path kept = state.kept_recipes(name);
  if (!fs::is_directory(kept))
    throw EnvironmentError(fmt::format("the copy of the recipe in {} is gone", kept.string()));
  copy_into(kept / kReplacing, exported, true);
  copy_into(kept / kAdding, exported, false);
}

}  // namespace meshci::operations
