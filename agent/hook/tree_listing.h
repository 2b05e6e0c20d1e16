#pragma once

#include <optional>
#include <set>
#include <string>

#include "common/core/launch.h"

namespace meshci::agent {

// What an attempt's tree held before any rank started, less what git ignores. Its root is ".".
struct TreeListing {
  std::set<std::string> files;
  std::set<std::string> folders;
  std::set<std::string> links;
};

// Only node 0 walks the tree, before it lets the others start. That spares the file system, and no node's watch takes
// another's walk for the job's. If it fails, or the tree is too large, there is no listing.
void save_tree_listing(const Launch& launch, const AttemptDir& dir);

std::optional<TreeListing> saved_tree_listing(const AttemptDir& dir);

// "a" and "b" give "a/b", and "." and "b" give "b".
inline std::string name_in(const std::string& folder, const std::string& name) {
  return folder == "." ? name : folder + "/" + name;
}

}  // namespace meshci::agent
