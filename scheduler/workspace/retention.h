#pragma once

#include <set>
#include <vector>

#include "store/sql/store.h"

namespace meshci::workspace {

// The workspaces of a pipeline that this state directory may remove. A copy of a state directory has its own default
// work_dir, and shares any other with the original.
std::set<platform::Path> own_workspaces(const store::Store& store, std::int64_t id);

// The driver does this as each pipeline ends. It only reads the store, and returns the pipelines to be marked.
std::vector<std::int64_t> remove_old_snapshots(const store::Store& store, Time now);

}  // namespace meshci::workspace
