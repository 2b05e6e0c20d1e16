#pragma once

// When a running attempt counts as hung, and what is done about it. docs/agent.md gives the rules in words.

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "common/core/event.h"
#include "common/core/pace.h"
#include "common/core/recipe.h"

namespace meshci::policy {

// work.cpp: Whether silent ranks are computing or hung, by their agents' answers. docs/agent.md gives the rules in
// words.

enum class WorkShown {
  none,
  some,  // A rank may be computing. It may also be spinning, or stuck in a loop while the rest wait for it.
  all,   // Every rank computes, so none can be waiting for another.
};

WorkShown work_shown(const std::vector<RankState>& ranks);

// The same, from the answers to one inquiry among an attempt's events.
WorkShown work_shown(const std::vector<Event>& events, std::int64_t inquiry, int nodes);

// How many of a job's passed runs its limits are taken from.
constexpr int kPaceHistory = 10;

// `stepped` says whether the output among `events` held a step.
Pace pace_after(Pace pace, const std::vector<Event>& events, bool stepped, Time now);

struct StallLimits {
  std::chrono::seconds startup;   // Without a sign of life, before the first step.
  std::chrono::seconds silence;   // The same, after it.
  std::chrono::seconds stepless;  // With signs of life but no further step, after it.

  bool operator==(const StallLimits&) const = default;
};

StallLimits stall_limits(const StallTimeouts& declared, const std::vector<Pace>& history);

// False while no history could make the attempt a hang, so that none need be read.
bool may_be_stalled(const Pace& pace, const StallTimeouts& declared, Time now);

struct StallMove {
  enum class Kind { wait, ask, stop, kill };
  Kind kind = Kind::wait;
  std::string why;  // For `ask`.
};

// Silence alone never stops a job: its spools may only be stuck. An answer comes after all that its agent wrote
// before, so once every agent has answered, the silence is the job's own.
StallMove next_stall_move(const Pace& pace, const StallLimits& limits, int nodes, Time now);

// For an attempt that is about to be stopped. Returns its new pace if its ranks show enough work to let it go on.
std::optional<Pace> pace_after_work(Pace pace, WorkShown work, const StallLimits& limits, Time now);

}  // namespace meshci::policy
