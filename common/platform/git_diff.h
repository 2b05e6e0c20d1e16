#pragma once

// Compares a commit with another, or with the files on disk. Commits are full hashes, and paths are relative to `tree`.

#include <map>
#include <optional>
#include <set>
#include <string>

#include "common/platform/files.h"

namespace meshci::platform {

struct GitChange {
  bool was_there = false;
  bool is_there = false;
  bool is_plain = true;  // Not if it is or was a link or a submodule, or if its mode has changed.
};

// A rename is one file deleted and one added. Without `newer`, untracked files count as added.
std::map<std::string, GitChange> git_changes(const Path& tree, const std::string& older,
                                             const std::optional<std::string>& newer);

struct GitFile {
  std::string object;
  std::size_t size = 0;
};

struct GitListing {
  std::map<std::string, GitFile> files;  // Without links.
  std::set<std::string> folders;         // The root is ".".
};
GitListing git_listing(const Path& tree, const std::string& commit);

// The bytes of each object, as git stores them.
std::map<std::string, std::string> git_objects(const Path& tree, const std::set<std::string>& objects);

}  // namespace meshci::platform
