#pragma once

#include <string>

#include "common/core/launch.h"

namespace meshci::agent {

// Claims one node of an attempt and runs its ranks to their end. Returns false if any failed or had to be stopped.
// If the node is already claimed, it starts nothing.
bool run_node(const AttemptDir& dir, int node, const std::string& master_addr);

}  // namespace meshci::agent
