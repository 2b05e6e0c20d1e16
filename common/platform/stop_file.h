#pragma once

// A stop is a file in the attempt directory, so the driver and every agent can order one, and none needs the others.

#include <optional>

#include "common/core/event.h"
#include "common/core/launch.h"

namespace meshci::platform {

// A directory that is gone reads as `peer_failed`: the driver has given up on a node that was only cut off.
std::optional<StopReason> read_stop(const AttemptDir& dir);

// An earlier stop is kept, unless it is `peer_failed`, the only reason that gives the ranks time to end by themselves.
// Never throws: where the file cannot be written, the time limit or force ends the attempt.
void order_stop(const AttemptDir& dir, StopReason reason);

}  // namespace meshci::platform
