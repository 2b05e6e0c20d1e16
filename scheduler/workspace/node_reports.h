#pragma once

// Reads what `ci-agent daemon` writes to a cluster's work_dir.

#include <vector>

#include "common/core/fleet.h"
#include "common/core/pipeline.h"
#include "store/sql/store.h"

namespace meshci::driver {

// Each cluster's nodes in order of name. A report that cannot be read is that node's problem. Where clusters share a
// work_dir, its nodes count as the first one's.
Fleet read_fleet(const store::StateDir& state, const std::vector<Cluster>& clusters);

// For a job's last attempt, once its agents have ended. Stores what its nodes' daemons saw while
// it ran. Returns false while they should be given a moment more to write that.
bool collect_kernel_messages(store::Store& store, const Pipeline& pipeline, const Job& job, Time now);

}  // namespace meshci::driver
