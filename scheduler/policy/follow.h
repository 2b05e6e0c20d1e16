#pragma once

// What to do about one open attempt, given what its executor has just seen of it.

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

}  // namespace meshci::policy
