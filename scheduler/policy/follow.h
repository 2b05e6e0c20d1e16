#pragma once

// What to do about one open attempt, given what its executor has just seen of it.

#include <optional>
#include <vector>

#include "common/core/event.h"
#include "common/core/executor_status.h"
#include "common/core/pipeline.h"

namespace meshci::policy {

enum class NextAction {
  wait,
  submit,
  withdraw,  // Keep it from ever starting, unless it just has.
  kill,      // Then conclude. Some of it may still be running, or could yet start.
  conclude,
};

struct Followed {
  Attempt attempt;  // With what was learnt. It is stored before the action is taken.
  NextAction action = NextAction::wait;
};

// `agents_finished` is whether every node has written its last event, by spools that were read after the poll.
Followed follow(const Pipeline& pipeline, const Job& job, const ExecutorStatus& status, bool agents_finished, Time now);

// outcome.cpp
// Of the first `nodes`, those whose agents have not said that they finished.
std::vector<int> unfinished_nodes(const std::vector<Event>& events, int nodes);

// Whether the agents that started have given up on the others and ended, while one of those has yet to start or fail.
bool only_absent_nodes_live(const std::vector<Event>& events, const std::vector<int>& unfinished,
                            const std::vector<int>& live);

// How an attempt ended, once none of its agents is alive. `ordered` is the stop that the driver gave it, if any.
AttemptStatus outcome_of(const std::vector<Event>& events, int nodes, const std::vector<Finding>& findings,
                         std::optional<StopReason> ordered);

// The outcome once the engine's reason is known too. A trainer may answer SIGTERM by saving and exiting 0, which is
// not a pass.
AttemptStatus outcome_under(EndReason reason, AttemptStatus by_agents);

// An engine signals ranks and agents together, so an agent can see a rank die before it knows that they are being
// stopped. This marks such exits as stopped.
void excuse_signalled_exits(EndReason reason, std::vector<Event>& events);

// When a job's last attempt, whose agents have all finished, gave up its nodes. It is the attempt's start plus lengths
// that one clock measured, so neither skew between machines nor a driver that was away adds to it. `claimed_at` is
// when its batch job began, by the first node's clock.
Time end_of_attempt(const Cluster& cluster, const Job& job, const std::vector<Event>& events,
                    std::optional<Time> claimed_at, Time now);

}  // namespace meshci::policy
