#include "server/service/pulls/merge.h"

#include "common/core/text.h"
#include "common/logs/text.h"
#include "common/platform/git.h"
#include "common/platform/process.h"
#include "server/operations/remote.h"

namespace meshci::service {
namespace {

// It throws unless git exits with `most` or less, with the kind of error that the pull request is told of.
platform::Captured git_in(const platform::Path& mirror, const std::vector<std::string>& arguments,
                          const Variables& more = {}, int most = 0) {
  platform::Command command{.argv = {"git", "--git-dir", mirror}, .variables = platform::own_variables()};
  command.argv.insert(command.argv.end(), arguments.begin(), arguments.end());
  for (const auto& [name, value] : more) (*command.variables)[name] = value;
  platform::Captured done = platform::capture(std::move(command), std::chrono::minutes(10));
  if (!done.status || done.status->signal != 0 || done.status->code > most)
    throw operations::FetchError("git " + arguments.front() +
                                 " failed: " + logs::shortened(logs::shown_text(done.errors), 500));
  return done;
}

std::string commit_merge(const platform::Path& mirror, const std::string& tree, const std::string& base,
                         const std::string& head) {
  // The date is the base's, since a pull request's author can choose any.
  const std::string seconds(
      trimmed(git_in(mirror, {"rev-list", "-1", "--no-commit-header", "--format=%ct", base}).output));
  Variables identity;
  for (const std::string role : {"GIT_AUTHOR_", "GIT_COMMITTER_"}) {
    identity[role + "NAME"] = "meshci";
    identity[role + "EMAIL"] = "meshci@localhost";
    identity[role + "DATE"] = "@" + seconds + " +0000";
  }
  const std::string message = "Merge " + head + " into " + base;
  return std::string(
      trimmed(git_in(mirror, {"commit-tree", "-p", base, "-p", head, "-m", message, tree}, identity).output));
}

}  // namespace

Merge merge_with_base(const platform::Path& mirror, const std::string& base, const std::string& head,
                      const std::string& ref) {
  const std::string fork = platform::git_merge_base(mirror, base, head);
  if (fork.empty()) return {};
  std::string commit = head;
  if (fork != base) {
    // It prints the tree, and on a conflict exits with 1 and adds the files.
    const platform::Captured merged =
        git_in(mirror, {"merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", base, head}, {}, 1);
    const std::vector<std::string_view> fields = split(merged.output, '\0');
    if (fields.empty()) throw operations::FetchError("git merge-tree failed: " + logs::shown_text(merged.errors));
    if (!merged.ok()) return {.conflicts = {fields.begin() + 1, fields.end()}};
    commit = commit_merge(mirror, std::string(fields.front()), base, head);
  }
  git_in(mirror, {"update-ref", ref, commit});
  return {commit};
}

}  // namespace meshci::service
