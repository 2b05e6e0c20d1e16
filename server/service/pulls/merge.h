#pragma once

// Merges a pull request with its base in the mirror. The providers' own merge refs lag behind a push, and are missing
// on a conflict. Nothing is checked out, so none of the commit's files is acted on.

#include <string>
#include <vector>

#include "common/platform/files.h"

namespace meshci::service {

struct Merge {
  std::string commit;                  // Empty if they cannot be merged.
  std::vector<std::string> conflicts;  // The files. There are none if the two have no history in common.
};

// The commit is `head` itself if that has all of `base`, and is otherwise the same each time for the same two.
// `ref` then keeps it from being pruned.
Merge merge_with_base(const platform::Path& mirror, const std::string& base, const std::string& head,
                      const std::string& ref);

}  // namespace meshci::service
