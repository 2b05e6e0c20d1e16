#pragma once

#include <string>
#include <vector>

#include "agent/health/node_options.h"

namespace meshci::agent {

// Checks the node once. It needs neither a daemon nor a work_dir.
NodeReport check_node(const NodeOptions& options);

// Has Slurm drain the node for `reason`, and returns true. A node that is already out of service is left alone, to keep
// an administrator's reason. Throws if Slurm refuses.
bool drain_node(const std::string& name, const std::string& reason);

}  // namespace meshci::agent
