#include "common/core/json.h"
#include "common/platform/stop_file.h"
#include "scheduler/driver/attempt_steps.h"
#include "scheduler/policy/stall.h"

namespace meshci::driver {
namespace {

// A work_dir that is full must not end the driver. The next tick tries again.
bool try_to_ask(const AttemptDir& dir, const Inquiry& inquiry) {
  try {
    platform::replace_file(dir.inquiry(), encode(inquiry));
    return true;
  } catch (const EnvironmentError&) {
    return false;
  }
}

policy::WorkShown work_of_ranks(const store::Store& store, const Job& job, const Pace& pace) {
  const std::int64_t inquiry = pace.asked_at.value_or(Time()).time_since_epoch().count();
  return policy::work_shown(store.attempts.events_of(job.last_attempt()->id), inquiry, job.plan.nodes);
}

}  // namespace

HangAction watch_for_hang(const store::Store& store, const Job& job, const AttemptDir& dir, Time now) {
  using Kind = policy::StallMove::Kind;
  Pace pace = store.observations.pace_of(job.last_attempt()->id);
  if (!policy::may_be_stalled(pace, job.plan.timeouts, now)) return {};

  const auto limits =
      policy::stall_limits(job.plan.timeouts, store.observations.earlier_paces(job.id, policy::kPaceHistory));
  const policy::StallMove move = policy::next_stall_move(pace, limits, job.plan.nodes, now);
  if (move.kind == Kind::kill) return {.kills = true};
  if (pace.stopped_at) platform::order_stop(dir, StopReason::stalled);  // A full work_dir may have refused it.
  if (move.kind == Kind::wait) return {};
  // Ranks that are already being stopped are quiet for that reason.
  if (platform::read_stop(dir).value_or(StopReason::stalled) != StopReason::stalled) return {};

  // The file first: a driver that dies in between leaves the next one to do the same again.
  if (move.kind == Kind::ask) {
    if (!try_to_ask(dir, {now.time_since_epoch().count(), move.why})) return {};
    pace.asked_at = now;
    pace.answers = 0;
  } else if (const auto working = policy::pace_after_work(pace, work_of_ranks(store, job, pace), limits, now)) {
    pace = *working;
  } else {
    platform::order_stop(dir, StopReason::stalled);
    pace.stopped_at = now;
  }
  return {pace};
}

}  // namespace meshci::driver
