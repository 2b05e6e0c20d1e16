#pragma once

#include <optional>
#include <vector>

#include "analysis/triage/scan/attempt_facts.h"
#include "common/core/event.h"

namespace meshci::triage {

// Finds the ranks that the others wait for, from the agents' answers to the last inquiry. Returns nothing unless the
// attempt was stopped for making no progress.
std::optional<Stall> stall_in(const std::vector<Event>& events, int nodes, int ranks_per_node);

}  // namespace meshci::triage
