#pragma once

#include <string>
#include <vector>

#include "agent/health/node_options.h"

namespace meshci::agent {

// One look at the node, with no need of a daemon or a work_dir.
NodeReport check_node(const NodeOptions& options);

// Has Slurm drain the node for `reason`, unless it is out of service already: that reason may be an administrator's.
// Returns whether it did. Throws if Slurm refuses.
bool drain_node(const std::string& name, const std::string& reason);

}  // namespace meshci::agent
