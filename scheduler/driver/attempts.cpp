#include "scheduler/driver/attempts.h"

#include <algorithm>

#include <fmt/core.h>

#include "common/platform/stop_file.h"
#include "scheduler/driver/conclude.h"
#include "scheduler/driver/ending.h"
#include "scheduler/driver/fleet.h"
#include "scheduler/driver/hangs.h"
#include "scheduler/driver/ingest.h"
#include "scheduler/policy/outcome.h"
#include "scheduler/workspace/workspace.h"

namespace meshci::driver {
namespace {

using namespace std::chrono_literals;
using policy::NextAction;
using Completion = BackgroundTasks::Completion;

// A shared file system is not asked ten times a second for each node.
constexpr auto kSharedReadPause = 500ms;

Lane lane_of(const Cluster& cluster) { return cluster.is_slurm() ? Lane::slurm : Lane::local; }

std::chrono::seconds poll_interval_of(const Cluster& cluster) {
  return cluster.is_slurm() ? cluster.slurm.poll_interval : 0s;
}

// A clock that was set back must not stop the driver for as long.
bool is_due(std::optional<Time> last, std::chrono::milliseconds pause, Time now) {
  return !last || now < *last || now >= *last + pause;
}

bool differs(const Attempt& one, const Attempt& other) {
  return one.status != other.status || one.slurm != other.slurm || one.doubted_since != other.doubted_since ||
         one.placement.hosts != other.placement.hosts;
}

}  // namespace

OpenAttempts::OpenAttempts(store::Store& store, BackgroundTasks& tasks, const Executors& executors,
                           platform::Path programs)
    : store_(store), tasks_(tasks), executors_(executors), programs_(std::move(programs)) {}

void OpenAttempts::poll(const Snapshot& running, const Moment& now) {
  std::map<Lane, std::vector<executors::Allocation>> open;
  std::map<Lane, std::vector<Time>> times;
  std::map<Lane, bool> due;
  for (const Pipeline& pipeline : *running) {
    for (const Job& job : pipeline.jobs) {
      if (job.status != JobStatus::running) continue;
      const Cluster& cluster = pipeline.cluster_of(job);
      const Lane lane = lane_of(cluster);
      open[lane].push_back(workspace::allocation_of(store_.state(), pipeline, job));
      times[lane].push_back(job.last_attempt()->time_at(now));
      due[lane] =
          due[lane] || !polled_at_.contains(lane) || is_due(polled_at_[lane], poll_interval_of(cluster), now.wall);
    }
  }
  for (auto& entry : open) {
    const Lane lane = entry.first;
    if (!due[lane] || tasks_.is_busy(lane)) continue;
    polled_at_[lane] = now.wall;
    const std::string subject = fmt::format("survey {}", static_cast<int>(lane));
    tasks_.start(lane, subject,
                 [this, lane, all = std::move(entry.second),
                  asked_at = std::move(times[lane])](const store::Store& /*reader*/) -> Completion {
                   return [this, all, asked_at, sightings = executor_of(lane).poll(all)] {
                     for (std::size_t index = 0; index < all.size(); ++index)
                       remember(all[index].key, sightings.at(index), asked_at[index]);
                   };
                 });
  }
}

void OpenAttempts::remember(const std::string& key, ExecutorStatus sighting, Time asked_at) {
  Memory& memory = memory_[key];
  // A node whose clock is behind must not turn the wait in the queue into time that the job has run.
  if (!sighting.claimed_at && sighting.presence != Presence::unknown) memory.unclaimed_at = asked_at;
  if (sighting.claimed_at) sighting.claimed_at = std::max(sighting.claimed_at, memory.unclaimed_at);
  memory.may_be_running = sighting.presence == Presence::running || sighting.presence == Presence::unknown;
  memory.sighting = std::move(sighting);
}

bool OpenAttempts::has_been_silent(const Attempt& attempt, std::chrono::seconds length, const Moment& now) const {
  const auto found = memory_.find(attempt.key);
  return found != memory_.end() && found->second.heard_at && attempt.time_at(now) > *found->second.heard_at + length;
}

bool OpenAttempts::may_be_running(const Attempt& attempt) const {
  const auto found = memory_.find(attempt.key);
  return found != memory_.end() && found->second.may_be_running;
}

void OpenAttempts::advance(const Snapshot& running, const Moment& now) {
  std::map<std::string, Memory> kept;
  std::vector<Subject> ready;
  for (const Pipeline& pipeline : *running) {
    for (const Job& job : pipeline.jobs) {
      if (job.status != JobStatus::running) continue;
      const Attempt& attempt = *job.last_attempt();
      Memory& memory = kept[attempt.key] = memory_[attempt.key];
      if (!memory.heard_at) memory.heard_at = attempt.time_at(now);
      const bool wants_reading = attempt.started_at && is_due(memory.read_at, kSharedReadPause, attempt.time_at(now));
      if (!tasks_.is_busy(attempt.key) && (memory.sighting || memory.is_over || wants_reading)) {
        ready.push_back(subject_of(running, pipeline, job, now));
      }
    }
  }
  memory_ = std::move(kept);
  // Attempts are stored in the order in which they should start, and Slurm serves them as they are submitted.
  std::ranges::sort(ready, {}, [](const Subject& subject) { return subject.attempt().id; });
  for (const Subject& subject : ready) {
    Memory& memory = memory_[subject.allocation.key];
    const auto sighting = std::exchange(memory.sighting, {});
    const bool has_no_spools = !memory.is_over && !subject.attempt().started_at && !sighting->claimed_at;
    has_no_spools ? follow(subject, *sighting) : read(subject, sighting);
  }
}

void OpenAttempts::force(const Snapshot& running, const Pipeline& pipeline, const Job& job, const Moment& now) {
  force(subject_of(running, pipeline, job, now));
}

void OpenAttempts::force(const Subject& subject) {
  const Lane lane = lane_of(subject.cluster());
  const std::string task = "force " + subject.allocation.key;
  auto& forced_at = memory_[subject.allocation.key].forced_at;
  if (tasks_.is_busy(task) || !is_due(forced_at, 5 * poll_interval_of(subject.cluster()), subject.now)) return;
  forced_at = subject.now;
  if (!subject.attempt().killed) store_.attempts.mark_killed(subject.attempt().id);
  tasks_.start(lane, task, [this, lane, subject](const store::Store& /*reader*/) {
    executor_of(lane).kill(subject.allocation);
    return Completion();
  });
}

void OpenAttempts::hurry(const Cluster& cluster) { polled_at_.erase(lane_of(cluster)); }

OpenAttempts::Subject OpenAttempts::subject_of(const Snapshot& running, const Pipeline& pipeline, const Job& job,
                                               const Moment& now) const {
  return {running, &pipeline, std::shared_ptr<const Job>(running, &job),
          workspace::allocation_of(store_.state(), pipeline, job), job.last_attempt()->time_at(now)};
}

executors::Executor& OpenAttempts::executor_of(Lane lane) const {
  return lane == Lane::slurm ? *executors_.slurm : *executors_.local;
}

// Whatever is wrong with one attempt's spools or log is that attempt's alone. A store that fails is everyone's, and
// ends the driver with nothing lost.
void OpenAttempts::send(Lane lane, const Subject& subject, BackgroundTasks::BackgroundTask task) {
  tasks_.start(lane, subject.allocation.key,
               [this, subject, task = std::move(task)](const store::Store& reader) -> Completion {
                 try {
                   return task(reader);
                 } catch (const store::DatabaseError&) {
                   throw;
                 } catch (const std::exception& error) {
                   return [this, subject, why = std::string(error.what())] { give_up(subject, why); };
                 }
               });
}

// What cannot be recorded cannot be judged, so the attempt is ended. As ever, it stays open until the kill gets
// through.
void OpenAttempts::give_up(const Subject& subject, const std::string& error) {
  const Lane lane = lane_of(subject.cluster());
  if (!subject.attempt().killed) store_.attempts.mark_killed(subject.attempt().id);
  tasks_.start(lane, subject.allocation.key,
               [this, lane, subject, error](const store::Store& /*reader*/) -> Completion {
                 if (!executor_of(lane).kill(subject.allocation) && !subject.pipeline->cancel_requested_at) return {};
                 return [this, subject, error] {
                   close(subject, unrecorded_ending(*subject.pipeline, *subject.job, error, subject.now));
                 };
               });
}

void OpenAttempts::read(const Subject& subject, std::optional<ExecutorStatus> sighting) {
  memory_[subject.allocation.key].read_at = subject.now;
  send(Lane::files, subject, [this, subject, sighting = std::move(sighting)](const store::Store& reader) -> Completion {
    auto intake =
        std::make_shared<Intake>(ingest(reader, *subject.pipeline, *subject.job, subject.allocation.dir, subject.now));
    return [this, subject, sighting, intake] {
      Memory& memory = memory_[subject.allocation.key];
      if (intake->batch) {
        try {
          store_.attempts.add_batch(subject.attempt().id, *intake->batch);
        } catch (const store::DatabaseError& error) {
          if (!error.is_refusal()) throw;
          return give_up(subject, std::string("its events are damaged: ") + error.what());
        }
        memory.heard_at = subject.now;
      }
      if (intake->has_more) {
        if (!memory.sighting) memory.sighting = sighting;
        memory.read_at.reset();
        news_.has_more = true;
      } else if (memory.is_over) {
        conclude(subject);
      } else if (sighting) {
        follow(subject, *sighting);
      }
    };
  });
}

void OpenAttempts::follow(Subject subject, const ExecutorStatus& sighting) {
  const std::vector<int> unfinished =
      policy::unfinished_nodes(store_.attempts.events_of(subject.attempt().id), subject.allocation.nodes);
  const auto [attempt, action] =
      policy::follow(*subject.pipeline, *subject.job, sighting, unfinished.empty(), subject.now);
  if (differs(attempt, subject.attempt())) {
    store_.attempts.update(attempt);
    auto job = std::make_shared<Job>(*subject.job);
    job->attempts.back() = attempt;
    subject.job = job;
  }
  switch (action) {
    case NextAction::wait:
      return supervise(subject, sighting, unfinished);
    case NextAction::submit:
      return subject.cluster().is_slurm() || memory_[attempt.key].has_files ? submit(subject) : make_files(subject);
    case NextAction::withdraw:
      return withdraw(subject);
    case NextAction::kill:
      return kill(subject, unfinished.empty());
    case NextAction::conclude:
      return conclude(subject);
  }
}

void OpenAttempts::supervise(const Subject& subject, const ExecutorStatus& sighting,
                             const std::vector<int>& unfinished) {
  if (sighting.live_nodes.empty() || unfinished.empty()) return;
  if (!std::ranges::includes(sighting.live_nodes, unfinished)) {
    platform::order_stop(subject.allocation.dir, StopReason::peer_failed);
  }
  if (watch_for_hang(store_, *subject.job, subject.allocation.dir, subject.now) == Agents::need_force) {
    force(subject);
  }
}

// To copy a tree takes a while, for which the executor's thread must not wait.
void OpenAttempts::make_files(const Subject& subject) {
  send(Lane::files, subject, [this, subject](const store::Store& reader) -> Completion {
    const Work work = reader.jobs.work_of(subject.job->id);
    try {
      workspace::write_launch(reader.state(), *subject.pipeline, *subject.job, work, programs_);
    } catch (const std::runtime_error& error) {
      return [this, subject, failure = failure_to_start(error.what(), subject.now)] { close(subject, failure); };
    }
    return [this, subject] {
      memory_[subject.allocation.key].has_files = true;
      news_.has_more = true;
    };
  });
}

void OpenAttempts::submit(const Subject& subject) {
  const Lane lane = lane_of(subject.cluster());
  send(lane, subject, [this, lane, subject](const store::Store& reader) -> Completion {
    const auto& [owner, pipeline, job, allocation, now] = subject;
    const Work work = reader.jobs.work_of(job->id);
    try {
      workspace::write_launch(reader.state(), *pipeline, *job, work, programs_);
      if (pipeline->cancel_requested_at) platform::order_stop(allocation.dir, StopReason::cancelled);
      const executors::Receipt receipt =
          executor_of(lane).submit(allocation, workspace::order_of(reader.state(), *pipeline, *job));
      return [this, subject, receipt] { note_receipt(subject, receipt); };
    } catch (const std::runtime_error& error) {
      const store::Conclusion failure = failure_to_start(error.what(), now);
      // A full work_dir would fail the whole queue in seconds. It is waited out, as a controller that is away is.
      if (lane == Lane::slurm && failure.diagnosis->category == Category::storage)
        return [this, subject, why = failure.diagnosis->summary] { note_receipt(subject, {.complaint = why}); };
      // One job that cannot start must not stop the others, now or on every later run.
      executor_of(lane).kill(allocation);
      return [this, subject, failure] { close(subject, failure); };
    }
  });
}

void OpenAttempts::note_receipt(const Subject& subject, const executors::Receipt& receipt) {
  memory_[subject.allocation.key].sighting.reset();  // It is from before the submission.
  Attempt attempt = subject.attempt();
  if (!subject.cluster().is_slurm()) {
    store_.attempts.mark_started(attempt.id, subject.now);
    news_.has_more = true;
    return;
  }
  attempt.slurm.id = receipt.slurm_job_id;
  attempt.slurm.reason = receipt.complaint;
  if (receipt.is_final) attempt.slurm.refusal = "sbatch refused it: " + receipt.complaint;
  if (receipt.could_not_avoid) attempt.placement.avoided_hosts.clear();
  if (receipt.slurm_job_id) {
    attempt.status = AttemptStatus::queued;
    attempt.doubted_since.reset();
  }
  if (differs(attempt, subject.attempt())) store_.attempts.update(attempt);
}

void OpenAttempts::withdraw(const Subject& subject) {
  const Lane lane = lane_of(subject.cluster());
  send(lane, subject, [this, lane, subject](const store::Store& /*reader*/) -> Completion {
    executor_of(lane).withdraw(subject.allocation);
    return [this, subject] { memory_[subject.allocation.key].sighting.reset(); };
  });
}

// An attempt that may still be running is never concluded, and so never retried, until the kill has got through.
void OpenAttempts::kill(const Subject& subject, bool agents_finished) {
  const Lane lane = lane_of(subject.cluster());
  if (!subject.attempt().killed) store_.attempts.mark_killed(subject.attempt().id);
  send(lane, subject, [this, lane, subject, agents_finished](const store::Store& /*reader*/) -> Completion {
    const bool got_through = executor_of(lane).kill(subject.allocation);
    if (!got_through && !agents_finished && !subject.pipeline->cancel_requested_at) return {};
    return [this, subject] {
      memory_[subject.allocation.key].is_over = true;
      news_.has_more = true;
    };
  });
}

void OpenAttempts::conclude(const Subject& subject) {
  if (subject.attempt().started_at && !collect_kernel_messages(store_, *subject.pipeline, *subject.job, subject.now))
    return;
  send(Lane::files, subject, [this, subject](const store::Store& reader) -> Completion {
    return [this, subject,
            ending = ending_of(reader, *subject.pipeline, *subject.job, subject.allocation.dir, subject.now)] {
      close(subject, ending);
    };
  });
}

void OpenAttempts::close(const Subject& subject, const store::Conclusion& conclusion) {
  store_.attempts.conclude(subject.attempt().id, conclusion);
  news_ = {.has_more = true, .has_concluded = true};
  tasks_.start(Lane::files, subject.allocation.key, [subject](const store::Store& reader) {
    workspace::clear_last_attempt(reader.state(), *subject.pipeline, *subject.job);
    return Completion();
  });
}

}  // namespace meshci::driver
