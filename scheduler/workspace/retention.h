#pragma once

// What is removed from work_dirs after a pipeline has ended.

#include <map>
#include <set>
#include <string>
#include <vector>

#include "store/sql/store.h"

namespace meshci::workspace {

// The workspaces of a pipeline that this state directory may remove. A copy of a state directory has its own default
// work_dir, and shares any other with the original.
std::set<platform::Path> own_workspaces(const store::Store& store, std::int64_t id);

// The pipelines whose snapshots are due to be removed.
struct OldSnapshots {
  std::vector<std::int64_t> pipelines;
  std::map<std::string, std::vector<std::int64_t>> by_work_dir;

  // Those that have nothing in any of these.
  std::vector<std::int64_t> outside(const std::set<std::string>& work_dirs) const;
};

// It touches no work_dir.
OldSnapshots old_snapshots(const store::Store& store, Time now);

// Also tidies the workspaces that could not be tidied as their pipelines ended. It only reads the store.
void remove_old_snapshots_in(const store::Store& store, const std::string& work_dir, const OldSnapshots& old);

}  // namespace meshci::workspace
