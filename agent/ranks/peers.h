#pragma once

#include <functional>

#include "agent/ranks/supervisor.h"
#include "common/core/launch.h"

namespace meshci::agent {

// The nodes whose agents have not yet written their cards, ascending. A local attempt has none, since its agents are
// started together.
std::vector<int> absent_nodes(const AttemptDir& dir, const Launch& launch);

// Waits, before any rank starts, for what depends on other nodes' agents. Returns false if the attempt is stopped first
// or they are too late. The supervisor has then recorded why.
bool await_peers(const AttemptDir& dir, const Launch& launch, Supervisor& supervisor,
                 const std::function<bool()>& is_ready);

}  // namespace meshci::agent
