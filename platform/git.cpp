#include "platform/git.h"

#include <sstream>

#include "platform/process.h"

namespace meshci::platform {
namespace {

// The output, less its last newline.
std::optional<std::string> git(const Path& tree, std::initializer_list<const char*> arguments) {
  // Without the flag, `git status` rewrites the user's index.
  std::vector<std::string> argv = {"git", "--no-optional-locks", "-C", tree};
  argv.insert(argv.end(), arguments.begin(), arguments.end());
  auto output = output_of(argv, std::chrono::minutes(2));
  if (output && output->ends_with('\n')) output->pop_back();
  return output;
}

}  // namespace

std::optional<GitState> git_state(const Path& tree) {
  const auto commit = git(tree, {"rev-parse", "--verify", "--quiet", "HEAD"});
  if (!commit) return std::nullopt;
  const auto changes = git(tree, {"status", "--porcelain", "--untracked-files=normal", "--", "."});
  const bool tree_is_ignored = git(tree, {"check-ignore", "--quiet", "."}).has_value();
  return GitState{.commit = *commit,
                  .branch = git(tree, {"symbolic-ref", "--quiet", "--short", "HEAD"}).value_or(""),
                  .dirty = !changes || !changes->empty() || tree_is_ignored};
}

std::set<Path> git_ignored(const Path& tree) {
  std::istringstream listing(
      git(tree, {"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"}).value_or(""));
  std::set<Path> ignored;
  for (std::string entry; std::getline(listing, entry, '\0');) {
    if (entry.ends_with('/')) entry.pop_back();
    ignored.insert(entry);
  }
  return ignored;
}

}  // namespace meshci::platform
