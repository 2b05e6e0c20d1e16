#pragma once

// Checks a cluster as a user's jobs will meet it: first by asking, and then with a small pipeline.

#include "common/core/checkup.h"
#include "server/operations/request.h"
#include "store/sql/store.h"

namespace meshci::operations {

// What can be known without taking a node.
Checkup check_from_here(const Cluster& cluster, const store::StateDir& state);

// Two jobs on up to two nodes: one has each node list its GPUs, and one is the collectives probe. A job that has not
// started after `wait` is given up.
Planned trial_on(recipes::Project project, const Cluster& cluster, std::chrono::seconds wait);

// What that pipeline shows, once it has ended.
Checkup check_trial(const store::Store& store, const Pipeline& pipeline);

}  // namespace meshci::operations
