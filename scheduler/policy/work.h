#pragma once

// Whether silent ranks are computing or hung, by their agents' answers. docs/agent.md gives the rules in words.

#include <cstdint>
#include <vector>

#include "common/core/event.h"

namespace meshci::policy {

enum class WorkShown {
  none,
  some,  // A rank may be computing. It may also be spinning, or stuck in a loop while the rest wait for it.
  all,   // Every rank computes, so none can be waiting for another.
};

WorkShown work_shown(const std::vector<RankState>& ranks);

// The same, from the answers to one inquiry among an attempt's events.
WorkShown work_shown(const std::vector<Event>& events, std::int64_t inquiry, int nodes);

}  // namespace meshci::policy
