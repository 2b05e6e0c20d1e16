#include "scheduler/policy/follow.h"

#include <algorithm>

#include <fmt/core.h>

#include "scheduler/policy/budget.h"
#include "scheduler/policy/hosts.h"
#include "scheduler/policy/moves.h"

namespace meshci::policy {
namespace {

NextAction local_action(const Attempt& attempt, const ExecutorStatus& sighting, bool agents_finished) {
  if (attempt.status == AttemptStatus::submitting) return NextAction::submit;
  if (sighting.presence == Presence::unknown && attempt.killed) return NextAction::kill;
  if (sighting.presence != Presence::ended) return NextAction::wait;
  return agents_finished ? NextAction::conclude : NextAction::kill;  // An agent that was killed leaves its ranks.
}

class SlurmFollower {
 public:
  SlurmFollower(const Pipeline& pipeline, const Job& job, const ExecutorStatus& sighting, Time now)
      : pipeline_(pipeline),
        job_(job),
        settings_(pipeline.cluster_of(job).slurm),
        sighting_(sighting),
        now_(now),
        attempt_(*job.last_attempt()) {}

  Followed follow(bool agents_finished) {
    if (is(Presence::withdrawn)) return {attempt_, NextAction::conclude};
    learn();
    const NextAction action = attempt_.started_at ? after_start(agents_finished) : before_start();
    return {attempt_, action};
  }

 private:
  bool is(Presence presence) const { return sighting_.presence == presence; }

  // If Slurm says that all went well and the files do not, they may only be late, as they can be on NFS.
  bool has_surely_ended() const { return is(Presence::ended) && attempt_.slurm.state != "COMPLETED"; }

  void learn() {
    SlurmJob& slurm = attempt_.slurm;
    if (sighting_.job_id) slurm.id = sighting_.job_id;
    if (!sighting_.state.empty() && !(attempt_.killed && sighting_.state == "CANCELLED")) slurm.state = sighting_.state;
    if (!sighting_.hosts.empty()) attempt_.placement.hosts = sighting_.hosts;
    if (!sighting_.driver_version.empty()) {
      slurm.driver_version = sighting_.driver_version;
      if (settings_.gpu_request != GpuRequest::none) attempt_.placement.gpu_use = GpuUse::own;
    }
    if (slurm.id || !sighting_.reason.empty()) slurm.reason = sighting_.reason;
    if (attempt_.status == AttemptStatus::submitting && slurm.id) advance(AttemptStatus::queued);
    if (!attempt_.started_at && sighting_.claimed_at) {
      attempt_.started_at = std::max(attempt_.created_at, std::min(*sighting_.claimed_at, now_));
      advance(AttemptStatus::running);
    }
  }

  // Whatever sbatch said, the job is there.
  void advance(AttemptStatus status) {
    attempt_.status = status;
    attempt_.slurm.refusal.clear();
    attempt_.doubted_since.reset();
  }

  // Whether something has been amiss, without a break, for longer than `patience`.
  bool outlasts(bool is_amiss, std::chrono::seconds patience) {
    attempt_.doubted_since = is_amiss ? std::optional(attempt_.doubted_since.value_or(now_)) : std::nullopt;
    return is_amiss && now_ > *attempt_.doubted_since + patience;
  }

  NextAction refuse(std::string why) {
    attempt_.slurm.refusal = std::move(why);
    return NextAction::withdraw;
  }

  bool is_held() const {
    const auto hold = hold_on(pipeline_, pipeline_.cluster_of(job_));
    return hold && hold->covers(job_);
  }

  NextAction before_start() {
    const std::string& reason = attempt_.slurm.reason;
    if (has_surely_ended()) return NextAction::kill;
    if (pipeline_.cancel_requested_at || !attempt_.slurm.refusal.empty() || is_held()) return NextAction::withdraw;
    const std::string waited = to_short_text(settings_.max_queue_time);
    if (attempt_.status == AttemptStatus::submitting) {
      if (outlasts(!reason.empty(), settings_.max_queue_time)) {
        return refuse(fmt::format("Slurm did not take it within {}: {}", waited, reason));
      }
      return is(Presence::absent) ? NextAction::submit : NextAction::wait;
    }
    const bool is_cornered = is(Presence::pending) && lacks_nodes_for_avoiding(attempt_);
    if (outlasts(
            is(Presence::absent) || is(Presence::ending) || is(Presence::ended) || sighting_.is_hopeless || is_cornered,
            settings_.grace)) {
      if (is_cornered) return NextAction::withdraw;
      return sighting_.is_hopeless ? refuse("Slurm can never start it: " + reason) : NextAction::kill;
    }
    if ((is(Presence::pending) || is(Presence::unknown)) && now_ > attempt_.created_at + settings_.max_queue_time) {
      return refuse(fmt::format("it had not started after {} in Slurm's queue: {}", waited, reason));
    }
    return NextAction::wait;
  }

  NextAction after_start(bool agents_finished) {
    const auto cancelled_at = pipeline_.cancel_requested_at;
    if (agents_finished) {
      // Slurm's verdict is worth a short wait: it alone knows of a preemption.
      if (is(Presence::ended) || is(Presence::absent)) return NextAction::conclude;
      return cancelled_at || outlasts(true, settings_.grace) ? NextAction::kill : NextAction::wait;
    }
    if (cancelled_at && now_ > *cancelled_at + kAgentPatience) return NextAction::kill;
    if (has_surely_ended()) return NextAction::kill;
    return outlasts(!is(Presence::running) && !is(Presence::unknown), settings_.grace) ? NextAction::kill
                                                                                       : NextAction::wait;
  }

  const Pipeline& pipeline_;
  const Job& job_;
  const SlurmSettings& settings_;
  const ExecutorStatus& sighting_;
  Time now_;
  Attempt attempt_;
};

}  // namespace

Followed follow(const Pipeline& pipeline, const Job& job, const ExecutorStatus& sighting, bool agents_finished,
                Time now) {
  if (pipeline.cluster_of(job).is_slurm()) return SlurmFollower(pipeline, job, sighting, now).follow(agents_finished);
  return {*job.last_attempt(), local_action(*job.last_attempt(), sighting, agents_finished)};
}

}  // namespace meshci::policy
