#pragma once

#include <optional>
#include <vector>

#include "common/core/event.h"
#include "common/core/pipeline.h"

namespace meshci::policy {

// When a job's last attempt, whose agents have all finished, gave up its nodes. It is the attempt's start plus lengths
// that one clock measured, so neither skew between machines nor a driver that was away adds to it. `claimed_at` is
// when its batch job began, by the first node's clock.
Time end_of_attempt(const Cluster& cluster, const Job& job, const std::vector<Event>& events,
                    std::optional<Time> claimed_at, Time now);

}  // namespace meshci::policy
