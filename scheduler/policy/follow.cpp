#include "scheduler/policy/follow.h"

#include <algorithm>

#include <fmt/core.h>

#include "scheduler/policy/budget.h"
#include "scheduler/policy/hosts.h"
#include "scheduler/policy/moves.h"

namespace meshci::policy {
namespace {

// Without a queue, the agents start as the attempt is submitted.
NextAction action_without_queue(const Attempt& attempt, const ExecutorStatus& status, bool agents_finished) {
  if (attempt.status == AttemptStatus::submitting) return NextAction::submit;
  if (status.presence == Presence::unknown && attempt.killed) return NextAction::kill;
  if (status.presence != Presence::ended) return NextAction::wait;
  return agents_finished ? NextAction::conclude : NextAction::kill;  // An agent that was killed leaves its ranks.
}

class QueueFollower {
 public:
  QueueFollower(const Pipeline& pipeline, const Job& job, const ExecutorStatus& status, Time now)
      : pipeline_(pipeline),
        job_(job),
        engine_(pipeline.cluster_of(job).engine()),
        settings_(pipeline.cluster_of(job).remote),
        status_(status),
        now_(now),
        attempt_(*job.last_attempt()) {}

  Followed follow(bool agents_finished) {
    if (is(Presence::withdrawn)) {
      // Its job may still be queued. That is worth a short wait, since there may be no later poll to cancel it.
      const bool waits = !status_.reason.empty() && !has_lasted(true, settings_.grace);
      if (waits) attempt_.engine_job.reason = status_.reason;
      return {attempt_, waits ? NextAction::wait : NextAction::conclude};
    }
    record_status();
    const NextAction action = attempt_.started_at ? after_start(agents_finished) : before_start();
    if (action == NextAction::withdraw) attempt_.doubted_since.reset();
    return {attempt_, action};
  }

 private:
  bool is(Presence presence) const { return status_.presence == presence; }

  // If the engine says that all went well and the files do not, they may only be late, as they can be on NFS.
  bool has_surely_ended() const { return is(Presence::ended) && status_.end_reason != EndReason::completed; }

  void record_status() {
    EngineJob& known = attempt_.engine_job;
    if (status_.job_id) known.id = status_.job_id;
    const bool is_own_cancel = attempt_.killed && status_.end_reason == EndReason::cancelled;
    if (!status_.state.empty() && !is_own_cancel) known.state = status_.state;
    if (!status_.hosts.empty()) attempt_.placement.hosts = status_.hosts;
    if (!status_.faulty_hosts.empty()) known.faulty_hosts = status_.faulty_hosts;
    if (!status_.driver_version.empty()) {
      known.driver_version = status_.driver_version;
      if (settings_.gpu_request != GpuRequest::none) attempt_.placement.gpu_use = GpuUse::own;
    }
    if (known.id || !status_.reason.empty()) {
      known.reason = status_.reason;
      known.lacks_nodes = status_.lacks_nodes;
    }
    if (attempt_.status == AttemptStatus::submitting && known.id) advance(AttemptStatus::queued);
    if (!attempt_.started_at && status_.claimed_at) {
      attempt_.started_at = std::max(attempt_.created_at, std::min(*status_.claimed_at, now_));
      advance(AttemptStatus::running);
    }
  }

  // Whatever the submission answered, the job is there.
  void advance(AttemptStatus status) {
    attempt_.status = status;
    attempt_.engine_job.refusal.clear();
    attempt_.doubted_since.reset();
  }

  // Whether something has been wrong, without a break, for longer than `patience`.
  bool has_lasted(bool is_wrong, std::chrono::seconds patience) {
    attempt_.doubted_since = is_wrong ? std::optional(attempt_.doubted_since.value_or(now_)) : std::nullopt;
    return is_wrong && now_ > *attempt_.doubted_since + patience;
  }

  NextAction refuse(std::string why) {
    attempt_.engine_job.refusal = std::move(why);
    return NextAction::withdraw;
  }

  bool is_held() const {
    const auto hold = hold_on(pipeline_, pipeline_.cluster_of(job_));
    return hold && hold->covers(job_);
  }

  NextAction before_start() {
    const std::string& reason = attempt_.engine_job.reason;
    if (has_surely_ended()) return NextAction::kill;
    if (pipeline_.cancel_requested_at || !attempt_.engine_job.refusal.empty() || is_held()) return NextAction::withdraw;
    const std::string waited = to_short_text(settings_.max_queue_time);
    if (attempt_.status == AttemptStatus::submitting) {
      if (has_lasted(!reason.empty(), settings_.max_queue_time)) {
        return refuse(fmt::format("{} did not take it within {}: {}", engine_.title, waited, reason));
      }
      return is(Presence::absent) ? NextAction::submit : NextAction::wait;
    }
    const bool avoids_too_many = is(Presence::pending) && lacks_nodes_for_avoiding(attempt_);
    if (has_lasted(is(Presence::absent) || is(Presence::ending) || is(Presence::ended) || status_.is_hopeless ||
                       avoids_too_many,
                   settings_.grace)) {
      if (avoids_too_many) return NextAction::withdraw;
      return status_.is_hopeless ? refuse(fmt::format("{} can never start it: {}", engine_.title, reason))
                                 : NextAction::kill;
    }
    if ((is(Presence::pending) || is(Presence::unknown)) && now_ > attempt_.created_at + settings_.max_queue_time) {
      return refuse(fmt::format("it had not started after {} in {}'s queue: {}", waited, engine_.title, reason));
    }
    return NextAction::wait;
  }

  NextAction after_start(bool agents_finished) {
    const auto cancelled_at = pipeline_.cancel_requested_at;
    if (agents_finished) {
      // The engine's reason for the end is worth a short wait, since only the engine knows of a preemption.
      if (is(Presence::ended) || is(Presence::absent) || status_.end_reason == EndReason::failed)
        return NextAction::conclude;
      return cancelled_at || has_lasted(true, settings_.grace) ? NextAction::kill : NextAction::wait;
    }
    if (cancelled_at && now_ > *cancelled_at + kAgentPatience) return NextAction::kill;
    if (has_surely_ended()) {
      attempt_.doubted_since.reset();  // The engine has not lost the job, but was only cleaning up.
      return NextAction::kill;
    }
    return has_lasted(!is(Presence::running) && !is(Presence::unknown), settings_.grace) ? NextAction::kill
                                                                                         : NextAction::wait;
  }

  const Pipeline& pipeline_;
  const Job& job_;
  const Engine& engine_;
  const RemoteSettings& settings_;
  const ExecutorStatus& status_;
  Time now_;
  Attempt attempt_;
};

}  // namespace

Followed follow(const Pipeline& pipeline, const Job& job, const ExecutorStatus& status, bool agents_finished,
                Time now) {
  if (pipeline.cluster_of(job).engine().has_queue)
    return QueueFollower(pipeline, job, status, now).follow(agents_finished);
  return {*job.last_attempt(), action_without_queue(*job.last_attempt(), status, agents_finished)};
}

}  // namespace meshci::policy
