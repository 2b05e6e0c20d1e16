#pragma once

// Reads a repository's commits. Nothing here changes its index, its files or its refs.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/platform/files.h"

namespace meshci::platform {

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

// Writes `tree` as it was at a commit under the new folder `into`, with the submodules that are checked out beside it.
// Returns where it is, which is deeper if `tree` is not the repository's root.
Result<Path> git_export(const Path& tree, const std::string& commit, const Path& into);

}  // namespace meshci::platform
