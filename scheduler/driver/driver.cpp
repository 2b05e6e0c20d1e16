#include "scheduler/driver/driver.h"

#include <algorithm>

#include <fmt/core.h>

#include "common/platform/gpus.h"
#include "common/platform/lock.h"
#include "common/platform/random.h"
#include "common/platform/stop_file.h"
#include "scheduler/workspace/workspace.h"

namespace meshci::driver {
namespace {

// A task that takes longer is left to a later tick.
constexpr std::chrono::milliseconds kTaskPatience{100};

}  // namespace

Driver::Setup Driver::usual_setup() {
  const platform::Path programs = platform::program_dir();
  const platform::Path agent = programs / "ci-agent";
  if (::access(agent.c_str(), X_OK) != 0) {
    throw EnvironmentError(fmt::format("{} is missing: ci-agent must be in the same folder as meshci", agent.string()));
  }
  return {.make_executor = [](ExecutorKind kind) { return executors::make_executors().at(kind); },
          .programs = programs,
          .gpus = platform::visible_gpus(),
          .has_threads = true};
}

Driver::Driver(store::Store& store, Setup setup)
    : store_(store),
      setup_(std::move(setup)),
      attempts_(store, tasks_, setup_.make_executor, setup_.programs),
      endings_(store, tasks_),
      tasks_(store, setup_.has_threads) {}

bool Driver::tick(const Moment& now) {
  if (!lock_) {
    lock_ = platform::try_lock(store_.state().driver_lock());
    if (lock_) store_.take_over_checkpoints();
  }
  read_running();
  pass_on_cancels();
  if (!lock_) {
    drain();
    return false;
  }

  hangs_ = tasks_.find_hangs();
  if (attempts_.note_hangs(running_, hangs_, now)) read_running();
  attempts_.poll(running_, now);
  drain();
  attempts_.advance(running_, now);
  drain();

  const auto [has_more, has_concluded, has_diagnosed] = attempts_.take_progress();
  // A pass matters to a host only after a failure, so while there is none the visits are not read again.
  const auto has_failed = [](const Visit& visit) { return visit.diagnosis.has_value(); };
  if (has_diagnosed || (has_concluded && std::ranges::any_of(visits_, has_failed))) visits_since_.reset();
  bool busy = has_more;
  new_attempts_.clear();
  for (const policy::Move& move : policy::next_moves(*running_, setup_.gpus, now, recent_visits(now.wall))) {
    busy = std::visit([&](const auto& chosen) { return act(chosen, now); }, move) || busy;
  }
  // One transaction holds all the new attempts, so the disk is waited for once.
  if (!new_attempts_.empty()) store_.attempts.add_all(std::exchange(new_attempts_, {}));
  return drain() || endings_.take_progress() || busy;
}

// Returns whether a completion changed the store.
bool Driver::drain() {
  const std::int64_t before = store_.own_changes();
  tasks_.drain(kTaskPatience);
  if (store_.own_changes() == before) return false;
  read_running();
  return true;
}

// The pipelines are updated in place, since a copy of every job would cost more than the rest of a tick. They are
// copied only if a task is still reading them.
void Driver::read_running() {
  running_.reset();
  if (watch_.use_count() > 1) watch_ = std::make_shared<store::Watch>(*watch_);
  running_ = Snapshot(watch_, &watch_->running());
}

// An order is repeated until it stands, since the attempt's folder may not exist yet, or its disk may be full.
void Driver::pass_on_cancels() {
  std::set<std::string> passed_on;
  for (const Pipeline& pipeline : *running_) {
    for (const Job& job : pipeline.jobs) {
      if (!pipeline.cancel_requested_at || job.status != JobStatus::running) continue;
      const std::string& key = job.last_attempt()->key;
      if (cancels_passed_on_.contains(key)) passed_on.insert(key);
      if (passed_on.contains(key) || tasks_.is_busy("cancel " + key)) continue;
      tasks_.start({store_.state().work_dir(pipeline.cluster_of(job)), Pool::Use::orders}, "cancel " + key,
                   [this, key, dir = workspace::attempt_dir(store_.state(), pipeline, job)](
                       const store::Store& /*reader*/) -> BackgroundTasks::Completion {
                     platform::order_stop(dir, StopReason::cancelled);
                     if (platform::read_stop(dir).value_or(StopReason::peer_failed) == StopReason::peer_failed)
                       return {};
                     return [this, key] { cancels_passed_on_.insert(key); };
                   });
    }
  }
  cancels_passed_on_ = std::move(passed_on);
}

const std::vector<Visit>& Driver::recent_visits(Time now) {
  Time since = now;
  for (const Pipeline& pipeline : *running_) {
    for (const Cluster& cluster : pipeline.clusters) since = std::min(since, now - cluster.exclude_for);
  }
  if (!visits_since_ || since < *visits_since_) {
    visits_ = store_.hosts.visits_since(since);
    visits_since_ = since;
  }
  return visits_;
}

// The attempt is only stored here, and submitted by a later tick, as it would be after a crash in between.
bool Driver::act(const policy::StartAttempt& move, const Moment& now) {
  if (starts_are_held_) return false;
  const Cluster& cluster = move.pipeline->cluster_of(*move.job);
  new_attempts_.emplace_back(move.job->id,
                             Attempt{.number = static_cast<int>(move.job->attempts.size()) + 1,
                                     .key = platform::random_key(),
                                     .placement = move.placement,
                                     .created_at = now.wall,
                                     .engine_job = {.image = cluster.remote.container.value_or(Container{}).image},
                                     .created_uptime = now.uptime});
  attempts_.poll_soon(cluster);
  return true;
}

bool Driver::act(const policy::KillAttempt& move, const Moment& now) {
  const Attempt& attempt = *move.job->last_attempt();
  // While its work_dir hangs, the last poll is old and the silence says nothing.
  if (!attempts_.may_be_running(attempt) || !attempt.engine_job.hung_work_dir.empty()) return false;
  // Agents that still report are keeping the limit themselves. Then it is the stored start that misleads, as it does
  // when the clock was set across a reboot.
  const bool is_for_time = move.reason == StopReason::time_limit;
  if (is_for_time && !attempts_.has_been_silent(attempt, policy::kAgentPatience, now)) return false;
  attempts_.force(running_, *move.pipeline, *move.job, move.reason, now);
  return false;
}

bool Driver::act(const policy::NoteSharedGpus& move, const Moment& /*now*/) {
  Placement placement = move.attempt->placement;
  placement.gpu_use = GpuUse::shared;
  store_.attempts.set_placement(move.attempt->id, placement);
  return true;
}

bool Driver::act(const policy::CancelJob& move, const Moment& /*now*/) {
  store_.jobs.cancel(move.job->id);
  return true;
}

bool Driver::act(const policy::SkipJob& move, const Moment& /*now*/) {
  store_.jobs.skip(move.job->id, move.reason);
  return true;
}

// A job whose retry is withheld keeps its failure.
bool Driver::act(const policy::WithholdJob& move, const Moment& /*now*/) {
  store_.jobs.withhold(move.job->id, move.job->failures() > 0 ? JobStatus::failed : JobStatus::skipped, move.why,
                       move.reason);
  return true;
}

bool Driver::act(const policy::NoteExclusion& move, const Moment& /*now*/) {
  store_.hosts.note_exclusion(move.pipeline->id, move.exclusion);
  return true;
}

bool Driver::act(const policy::EndPipeline& move, const Moment& now) {
  return endings_.advance(running_, move, hangs_, now.wall);
}

}  // namespace meshci::driver
