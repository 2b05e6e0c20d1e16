#pragma once

#include "store/sql/state_dir.h"

namespace meshci::store {

// Makes the folder, and any that lead to it, for the owner alone.
std::error_code create_private_folder(const platform::Path& path);

// Takes all access from other users. A folder that also holds what is not meshci's, as /tmp does, keeps its mode, and
// meshci's parts of it are closed instead. What is another user's, or read-only, is left as it is.
void make_private(const StateDir& state);

}  // namespace meshci::store
