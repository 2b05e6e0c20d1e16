#pragma once

#include <optional>
#include <vector>

#include "core/event.h"
#include "core/pipeline.h"

namespace meshci::scheduler {

// Of the first `nodes`, those whose agents have not said that they finished.
std::vector<int> unfinished_nodes(const std::vector<Event>& events, int nodes);

// How an attempt ended, once none of its agents is alive. `ordered` is the stop that the driver gave it, if any.
AttemptStatus outcome_of(const std::vector<Event>& events, int nodes, const std::vector<Finding>& findings,
                         std::optional<StopReason> ordered);

}  // namespace meshci::scheduler
