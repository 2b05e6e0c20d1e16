#pragma once

#include <string>
#include <vector>

namespace meshci {

// The user's own tree, which a snapshot or an export stands in for. Its code is today's, whatever commit is being run.
struct Origin {
  std::string tree;  // Canonical, or empty if it is not known.
  // Paths in it that belong to no commit, such as a virtual environment. They are used where they are.
  std::vector<std::string> ignored;
};

}  // namespace meshci
