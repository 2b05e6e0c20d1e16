#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/core/event.h"
#include "common/core/pipeline.h"

namespace meshci::policy {

// Of the first `nodes`, those whose agents have not said that they finished.
std::vector<int> unfinished_nodes(const std::vector<Event>& events, int nodes);

// How an attempt ended, once none of its agents is alive. `ordered` is the stop that the driver gave it, if any.
AttemptStatus outcome_of(const std::vector<Event>& events, int nodes, const std::vector<Finding>& findings,
                         std::optional<StopReason> ordered);

// The outcome once the engine's reason is known too. A trainer may answer SIGTERM by saving and exiting 0, which is
// not a pass.
AttemptStatus outcome_under(EndReason reason, AttemptStatus by_agents);

// An engine signals ranks and agents together, so an agent can see a rank die before it knows that they are being
// stopped. This marks such exits as stopped.
void excuse_signalled_exits(EndReason reason, std::vector<Event>& events);

}  // namespace meshci::policy
