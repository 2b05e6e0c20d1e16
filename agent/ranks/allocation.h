#pragma once

// What an agent does differently inside a Slurm allocation.

#include <string>

#include "common/core/launch.h"

namespace meshci::agent {

// Publishes this node's card, and adds to the launch's variables those that the agent was started with.
void join_allocation(Launch& launch, const AttemptDir& dir, int node, const std::string& own_address);

// Node 0's, from its card, which it writes before the port.
std::string master_address(const AttemptDir& dir);

}  // namespace meshci::agent
