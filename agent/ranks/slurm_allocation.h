#pragma once

// What an agent does differently inside a Slurm allocation.

#include <string>

#include "common/core/launch.h"

namespace meshci::agent {

// Writes this node's name and address to the attempt directory, and adds the agent's own variables to the launch's.
void join_allocation(Launch& launch, const AttemptDir& dir, int node, const std::string& own_address);

// Returns node 0's address, which that node writes before it writes the port.
std::string master_address(const AttemptDir& dir);

}  // namespace meshci::agent
