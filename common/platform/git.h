#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/platform/files.h"

namespace meshci::platform {

// The output of a git command that succeeded, less its last newline.
std::optional<std::string> git(const Path& tree, std::initializer_list<const char*> arguments);

// The full hash. What a user wrote goes through here before git sees it anywhere else, so it is never taken for an
// option.
Result<std::string> git_commit_of(const Path& tree, const std::string& revision);

struct GitState {
  std::string commit;
  std::string branch;  // Empty if HEAD is detached.
  bool dirty = false;  // Something under the tree is changed or untracked.
};

// Nothing if git is missing, or `tree` is not inside a repository that has a commit.
std::optional<GitState> git_state(const Path& tree);

// Whether git could bring this file back as it now is.
bool git_keeps(const Path& file);

// The topmost files and folders under `tree` that git ignores, relative to it. Empty outside a repository.
std::set<Path> git_ignored(const Path& tree);

// The commit at which HEAD, or `commit`, left `revision`. In a shallow clone that lacks it, `revision` itself.
Result<std::string> git_fork_point(const Path& tree, const std::string& revision,
                                   const std::optional<std::string>& commit);

// The files under `tree`, relative to it, that differ on disk from where HEAD left `revision`: changed, added, deleted
// or untracked. With `commit`, that commit is compared in place of what is on disk.
Result<std::set<std::string>> git_changed_since(const Path& tree, const std::string& revision,
                                                const std::optional<std::string>& commit = std::nullopt);

// The path from the repository's root to `tree`, ending in a slash. Empty at the root, and outside a repository.
std::string git_prefix(const Path& tree);

// git_history.cpp: Reads a repository's commits. Nothing here changes its index, its files or its refs.

struct GitCommit {
  std::string hash;
  std::vector<std::string> parents;
};

// The commits that `newer` has and `older` lacks, parents first. Both are full hashes, as in the rest of this file.
std::vector<GitCommit> git_range(const Path& tree, const std::string& older, const std::string& newer);

// Empty if they have no common ancestor, as in a shallow clone.
std::string git_merge_base(const Path& tree, const std::string& one, const std::string& other);

struct GitTitle {
  std::string subject;
  std::string author;
};
GitTitle git_title(const Path& tree, const std::string& commit);

struct GitLog {
  std::int64_t total = 0;
  std::vector<std::pair<std::string, GitTitle>> newest;  // With their hashes.
};
// Of the commits that `newer` has and `older` lacks. Nothing if the repository, or either of them, has gone.
std::optional<GitLog> git_log(const Path& tree, const std::string& older, const std::string& newer, int limit);

}  // namespace meshci::platform
