#include "common/platform/git.h"

#include "common/core/text.h"
#include "common/platform/git_diff.h"
#include "common/platform/process.h"

namespace meshci::platform {

std::optional<std::string> git(const Path& tree, std::initializer_list<const char*> arguments) {
  // Without the flag, `git status` rewrites the user's index.
  std::vector<std::string> argv = {"git", "--no-optional-locks", "-C", tree};
  argv.insert(argv.end(), arguments.begin(), arguments.end());
  auto output = output_of(argv, std::chrono::minutes(2));
  if (output && output->ends_with('\n')) output->pop_back();
  return output;
}

std::optional<GitState> git_state(const Path& tree) {
  const auto commit = git(tree, {"rev-parse", "--verify", "--quiet", "HEAD"});
  if (!commit) return std::nullopt;
  const auto changes = git(tree, {"status", "--porcelain", "--untracked-files=normal", "--", "."});
  const bool tree_is_ignored = git(tree, {"check-ignore", "--quiet", "."}).has_value();
  return GitState{.commit = *commit,
                  .branch = git(tree, {"symbolic-ref", "--quiet", "--short", "HEAD"}).value_or(""),
                  .dirty = !changes || !changes->empty() || tree_is_ignored};
}

bool git_keeps(const Path& file) {
  // `git status` would not see an edit to a file that is marked skip-worktree or assume-unchanged.
  const Path folder = std::filesystem::absolute(file).parent_path();
  const std::string name = "./" + file.filename().string();
  const auto committed = git(folder, {"rev-parse", "--verify", "--quiet", ("HEAD:" + name).c_str()});
  return committed && committed == git(folder, {"hash-object", "--", name.c_str()});
}

std::set<Path> git_ignored(const Path& tree) {
  const std::string listing =
      git(tree, {"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"}).value_or("");
  std::set<Path> ignored;
  for (const std::string_view entry : split(listing, '\0'))
    ignored.emplace(entry.substr(0, entry.find_last_not_of('/') + 1));
  return ignored;
}

Result<std::string> git_commit_of(const Path& tree, const std::string& revision) {
  const std::string wanted = revision + "^{commit}";
  const auto commit = git(tree, {"rev-parse", "--verify", "--quiet", "--end-of-options", wanted.c_str()});
  if (!commit) {
    return fail({tree, 0, "git knows no commit '" + revision + "' here",
                 "name a branch or commit of this repository; a shallow clone may have to fetch it first"});
  }
  return *commit;
}

Result<std::string> git_fork_point(const Path& tree, const std::string& revision,
                                   const std::optional<std::string>& commit) {
  return git_commit_of(tree, revision).map([&](const std::string& older) {
    return git(tree, {"merge-base", older.c_str(), commit ? commit->c_str() : "HEAD"}).value_or(older);
  });
}

Result<std::set<std::string>> git_changed_since(const Path& tree, const std::string& revision,
                                                const std::optional<std::string>& commit) {
  const auto base = git_fork_point(tree, revision, commit);
  if (!base) return fail(base.error());
  std::set<std::string> paths;
  for (const auto& entry : git_changes(tree, *base, commit)) paths.insert(entry.first);
  return paths;
}

std::string git_prefix(const Path& tree) { return git(tree, {"rev-parse", "--show-prefix"}).value_or(""); }

}  // namespace meshci::platform
