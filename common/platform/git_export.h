#pragma once

#include <string>

#include "common/platform/files.h"

namespace meshci::platform {

// Writes `tree` as it was at a commit under the new folder `into`, with the submodules that are checked out beside it.
// Returns where it is, which is deeper if `tree` is not the repository's root.
Result<Path> git_export(const Path& tree, const std::string& commit, const Path& into);

}  // namespace meshci::platform
