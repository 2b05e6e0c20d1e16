#pragma once

#include <vector>

#include "scheduler/policy/moves.h"
#include "scheduler/policy/placement.h"

namespace meshci::policy {

// Adds the moves for one pipeline's queued jobs and excluded hosts. `occupancy` records the attempts that they start.
void add_starts(const Pipeline& pipeline, const std::vector<Visit>& visits, Time now, Occupancy& occupancy,
                std::vector<Move>& moves);

}  // namespace meshci::policy
