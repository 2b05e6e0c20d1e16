#include "scheduler/driver/attempts.h"

#include <algorithm>

#include <fmt/core.h>

#include "common/platform/stop_file.h"
#include "scheduler/driver/attempt_steps.h"
#include "scheduler/policy/stall.h"
#include "scheduler/workspace/workspace.h"

namespace meshci::driver {
namespace {

using namespace std::chrono_literals;
using policy::NextAction;
using Completion = BackgroundTasks::Completion;

// Between reads of a remote attempt's spools, which its agents sync no more often than this.
constexpr auto kSharedReadPause = 1s;

std::chrono::seconds poll_interval_of(const Cluster& cluster) {
  return cluster.engine().has_queue ? cluster.remote.poll_interval : 0s;
}

// A clock that was set back must not stop the driver for as long.
bool is_due(std::optional<Time> last, std::chrono::milliseconds pause, Time now) {
  return !last || now < *last || now >= *last + pause;
}

bool differs(const Attempt& one, const Attempt& other) {
  return one.status != other.status || one.engine_job != other.engine_job || one.doubted_since != other.doubted_since ||
         one.placement.hosts != other.placement.hosts;
}

}  // namespace

OpenAttempts::OpenAttempts(store::Store& store, BackgroundTasks& tasks, MakeExecutor make_executor,
                           platform::Path programs)
    : store_(store), tasks_(tasks), make_executor_(std::move(make_executor)), programs_(std::move(programs)) {}

OpenAttempts::~OpenAttempts() {
  for (auto& [key, memory] : memory_) memory.drop.request_stop();
}

Pool OpenAttempts::executor_pool_of(const Cluster& cluster) const {
  return {store_.state().work_dir(cluster), Pool::Use::executor, cluster.executor};
}

std::shared_ptr<executors::Executor> OpenAttempts::executor_on(const Pool& pool) {
  auto& executor = executors_[pool];
  if (!executor) executor = make_executor_(pool.executor);
  return executor;
}

void OpenAttempts::poll(const Snapshot& running, const Moment& now) {
  struct Query {
    std::vector<executors::Allocation> allocations;
    std::vector<Time> asked_at;  // By each attempt's own clock.
    bool is_due = false;
  };
  std::map<Pool, Query> queries;
  for (const Pipeline& pipeline : *running) {
    for (const Job& job : pipeline.jobs) {
      if (job.status != JobStatus::running) continue;
      const Cluster& cluster = pipeline.cluster_of(job);
      const Pool pool = executor_pool_of(cluster);
      Query& query = queries[pool];
      query.allocations.push_back(workspace::allocation_of(store_.state(), pipeline, job));
      query.asked_at.push_back(job.last_attempt()->time_at(now));
      query.is_due = query.is_due || is_due(polled_at_[pool], poll_interval_of(cluster), now.wall);
    }
  }
  for (auto& entry : queries) {
    const Pool& pool = entry.first;
    if (!entry.second.is_due || tasks_.is_busy(pool)) continue;
    polled_at_[pool] = now.wall;
    auto task = [this, executor = executor_on(pool),
                 query = std::move(entry.second)](const store::Store& reader) -> Completion {
      std::vector<ExecutorStatus> statuses = executor->poll(query.allocations);
      executor->cancel_leftovers([&](const std::string& key) { return reader.attempts.has_ended(key); });
      return [this, query, statuses = std::move(statuses)] {
        for (std::size_t index = 0; index < query.allocations.size(); ++index)
          remember(query.allocations[index].key, statuses.at(index), query.asked_at[index]);
      };
    };
    tasks_.start(pool, fmt::format("poll {} {}", name_of(pool.executor), pool.work_dir), std::move(task));
  }
}

void OpenAttempts::remember(const std::string& key, ExecutorStatus status, Time asked_at) {
  Memory& memory = memory_[key];
  // A node whose clock is behind must not turn the wait in the queue into time that the job has run.
  if (!status.claimed_at && status.presence != Presence::unknown) memory.unclaimed_at = asked_at;
  if (status.claimed_at) status.claimed_at = std::max(status.claimed_at, memory.unclaimed_at);
  memory.may_be_running = status.presence == Presence::running || status.presence == Presence::unknown;
  memory.status = std::move(status);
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
      if (memory.drop.stop_requested()) continue;
      const bool wants_reading = attempt.started_at && is_due(memory.read_at, kSharedReadPause, attempt.time_at(now));
      if (!tasks_.is_busy(attempt.key) && (memory.status || memory.is_over || wants_reading)) {
        ready.push_back(subject_of(running, pipeline, job, now));
      }
    }
  }
  memory_ = std::move(kept);
  // Attempts are stored in the order in which they should start, and a queue serves them as they are submitted.
  std::ranges::sort(ready, {}, [](const Subject& subject) { return subject.attempt().id; });
  for (const Subject& subject : ready) {
    Memory& memory = memory_[subject.allocation.key];
    const auto status = std::exchange(memory.status, {});
    const bool has_no_spools = !memory.is_over && !subject.attempt().started_at && !status->claimed_at;
    has_no_spools ? follow(subject, *status) : read(subject, status);
  }
}

// If it is time for another try, this records that the attempt is being killed.
bool OpenAttempts::may_force(const Subject& subject, const std::string& task) {
  auto& forced_at = memory_[subject.allocation.key].forced_at;
  if (tasks_.is_busy(task) || !is_due(forced_at, 5 * poll_interval_of(subject.cluster()), subject.now)) return false;
  forced_at = subject.now;
  if (!subject.attempt().killed) store_.attempts.mark_killed(subject.attempt().id);
  return true;
}

void OpenAttempts::poll_soon(const Cluster& cluster) { polled_at_.erase(executor_pool_of(cluster)); }

OpenAttempts::Subject OpenAttempts::subject_of(const Snapshot& running, const Pipeline& pipeline, const Job& job,
                                               const Moment& now) {
  const Pool pool = executor_pool_of(pipeline.cluster_of(job));
  return {.owner = running,
          .pipeline = &pipeline,
          .job = std::shared_ptr<const Job>(running, &job),
          .allocation = workspace::allocation_of(store_.state(), pipeline, job),
          .now = job.last_attempt()->time_at(now),
          .executor_pool = pool,
          .executor = executor_on(pool),
          .dropped = memory_[job.last_attempt()->key].drop.get_token()};
}

// An error in one attempt's spools or log ends only that attempt. An error of the store ends the driver, with nothing
// lost.
void OpenAttempts::start_task(const Pool& pool, const Subject& subject, BackgroundTasks::Task task) {
  tasks_.start(pool, subject.allocation.key,
               [this, subject, task = std::move(task)](const store::Store& reader) -> Completion {
                 Completion completion;
                 try {
                   if (!subject.dropped.stop_requested()) completion = task(reader);
                 } catch (const store::DatabaseError&) {
                   throw;
                 } catch (const std::exception& error) {
                   completion = [this, subject, why = std::string(error.what())] { give_up(subject, why); };
                 }
                 return [dropped = subject.dropped, completion = std::move(completion)] {
                   if (completion && !dropped.stop_requested()) completion();
                 };
               });
}

// What cannot be recorded cannot be judged, so the attempt is ended. It stays open until the kill gets through.
void OpenAttempts::give_up(const Subject& subject, const std::string& error) {
  if (!subject.attempt().killed) store_.attempts.mark_killed(subject.attempt().id);
  tasks_.start(subject.executor_pool, subject.allocation.key,
               [this, subject, error](const store::Store& /*reader*/) -> Completion {
                 if (!subject.executor->kill(subject.allocation) && !subject.pipeline->cancel_requested_at) return {};
                 return [this, subject, error] {
                   if (!subject.dropped.stop_requested())
                     close(subject, unrecorded_ending(*subject.pipeline, *subject.job, error, subject.now));
                 };
               });
}

void OpenAttempts::read(const Subject& subject, std::optional<ExecutorStatus> status) {
  memory_[subject.allocation.key].read_at = subject.now;
  start_task(subject.file_pool(), subject,
             [this, subject, status = std::move(status)](const store::Store& reader) -> Completion {
               auto ingested = std::make_shared<Ingested>(ingest(reader, *subject.pipeline, *subject.job,
                                                                 subject.allocation.dir, subject.now, subject.dropped));
               return [this, subject, status, ingested] {
                 Memory& memory = memory_[subject.allocation.key];
                 if (ingested->batch) {
                   try {
                     store_.attempts.add_batch(subject.attempt().id, *ingested->batch);
                   } catch (const store::DatabaseError& error) {
                     if (!error.is_refusal()) throw;
                     return give_up(subject, std::string("its events are damaged: ") + error.what());
                   }
                   memory.heard_at = subject.now;
                 }
                 if (ingested->has_more) {
                   if (!memory.status) memory.status = status;
                   memory.read_at.reset();
                   progress_.has_more = true;
                 } else if (memory.is_over) {
                   conclude(subject);
                 } else if (status) {
                   follow(subject, *status);
                 }
               };
             });
}

void OpenAttempts::follow(Subject subject, const ExecutorStatus& status) {
  const std::vector<Event> events = store_.attempts.events_of(subject.attempt().id);
  const bool agents_finished = policy::unfinished_nodes(events, subject.allocation.nodes).empty();
  const auto [attempt, action] = policy::follow(*subject.pipeline, *subject.job, status, agents_finished, subject.now);
  if (differs(attempt, subject.attempt())) {
    store_.attempts.update(attempt);
    auto job = std::make_shared<Job>(*subject.job);
    job->attempts.back() = attempt;
    subject.job = job;
  }
  switch (action) {
    case NextAction::wait:
      return supervise(subject, status, events);
    case NextAction::submit:
      return subject.cluster().engine().is_remote || memory_[attempt.key].has_files ? submit(subject)
                                                                                    : make_files(subject);
    case NextAction::withdraw:
      return withdraw(subject);
    case NextAction::kill:
      return kill(subject, agents_finished);
    case NextAction::conclude:
      return conclude(subject);
  }
}

void OpenAttempts::supervise(const Subject& subject, const ExecutorStatus& status, const std::vector<Event>& events) {
  const std::vector<int> unfinished = policy::unfinished_nodes(events, subject.allocation.nodes);
  if (status.live_nodes.empty() || unfinished.empty()) return;
  // An engine would wait for such a node until the time limit.
  if (policy::only_absent_nodes_live(events, unfinished, status.live_nodes)) return force(subject);
  const bool has_lost_an_agent = !std::ranges::includes(status.live_nodes, unfinished);
  const Pace pace = store_.observations.pace_of(subject.attempt().id);
  if (!has_lost_an_agent && !policy::may_be_stalled(pace, subject.job->plan.timeouts, subject.now)) return;
  start_task(
      subject.file_pool(), subject, [this, subject, has_lost_an_agent](const store::Store& reader) -> Completion {
        if (has_lost_an_agent) platform::order_stop(subject.allocation.dir, StopReason::peer_failed);
        return [this, subject, action = watch_for_hang(reader, *subject.job, subject.allocation.dir, subject.now)] {
          if (action.pace) store_.observations.set_pace(subject.attempt().id, *action.pace);
          if (action.kills) force(subject);
        };
      });
}

// Copying a tree is slow, so it is not done on the executor's thread.
void OpenAttempts::make_files(const Subject& subject) {
  start_task(
      subject.file_pool(), subject, [this, subject, programs = programs_](const store::Store& reader) -> Completion {
        const Work work = reader.jobs.work_of(subject.job->id);
        try {
          workspace::write_launch(reader.state(), *subject.pipeline, *subject.job, work, programs);
        } catch (const std::runtime_error& error) {
          return [this, subject, failure = failure_to_start(error.what(), subject.now)] { close(subject, failure); };
        }
        return [this, subject] {
          memory_[subject.allocation.key].has_files = true;
          progress_.has_more = true;
        };
      });
}

void OpenAttempts::submit(const Subject& subject) {
  start_task(
      subject.executor_pool, subject, [this, subject, programs = programs_](const store::Store& reader) -> Completion {
        const auto& [owner, pipeline, job, allocation, now, pool, executor, dropped] = subject;
        const Work work = reader.jobs.work_of(job->id);
        try {
          workspace::write_launch(reader.state(), *pipeline, *job, work, programs);
          if (dropped.stop_requested()) return {};
          if (pipeline->cancel_requested_at) platform::order_stop(allocation.dir, StopReason::cancelled);
          const executors::Receipt receipt =
              executor->submit(allocation, workspace::order_of(reader.state(), *pipeline, *job));
          return [this, subject, receipt] { note_receipt(subject, receipt); };
        } catch (const std::runtime_error& error) {
          const store::Conclusion failure = failure_to_start(error.what(), now);
          // A full work_dir would fail the whole queue in seconds. It is waited out, as an outage of the engine is.
          if (subject.cluster().engine().has_queue && failure.diagnosis->category == Category::storage)
            return [this, subject, why = failure.diagnosis->summary] { note_receipt(subject, {.complaint = why}); };
          // One job that cannot start must not stop the others, now or on every later run.
          executor->kill(allocation);
          return [this, subject, failure] { close(subject, failure); };
        }
      });
}

void OpenAttempts::note_receipt(const Subject& subject, const executors::Receipt& receipt) {
  memory_[subject.allocation.key].status.reset();  // It is from before the submission.
  Attempt attempt = subject.attempt();
  if (!subject.cluster().engine().has_queue) {
    store_.attempts.mark_started(attempt.id, subject.now);
    progress_.has_more = true;
    return;
  }
  attempt.engine_job.id = receipt.job_id;
  attempt.engine_job.reason = receipt.complaint;
  if (!receipt.refusal.empty()) attempt.engine_job.refusal = receipt.refusal;
  if (receipt.could_not_avoid) attempt.placement.avoided_hosts.clear();
  if (receipt.job_id) {
    attempt.status = AttemptStatus::queued;
    attempt.doubted_since.reset();
  }
  if (differs(attempt, subject.attempt())) store_.attempts.update(attempt);
}

void OpenAttempts::withdraw(const Subject& subject) {
  start_task(subject.executor_pool, subject, [this, subject](const store::Store& /*reader*/) -> Completion {
    subject.executor->withdraw(subject.allocation);
    return [this, subject] { memory_[subject.allocation.key].status.reset(); };
  });
}

// An attempt that may still be running is never concluded, and so never retried, until the kill has got through.
void OpenAttempts::kill(const Subject& subject, bool agents_finished) {
  if (!subject.attempt().killed) store_.attempts.mark_killed(subject.attempt().id);
  start_task(subject.executor_pool, subject,
             [this, subject, agents_finished](const store::Store& /*reader*/) -> Completion {
               const bool got_through = subject.executor->kill(subject.allocation);
               if (!got_through && !agents_finished && !subject.pipeline->cancel_requested_at) return {};
               return [this, subject] {
                 memory_[subject.allocation.key].is_over = true;
                 progress_.has_more = true;
               };
             });
}

void OpenAttempts::conclude(const Subject& subject) {
  if (!subject.attempt().started_at) return judge(subject);
  start_task(subject.file_pool(), subject, [this, subject](const store::Store& reader) -> Completion {
    auto messages = read_kernel_messages(reader, *subject.pipeline, *subject.job, subject.now);
    if (!messages) return {};
    return [this, subject, found = std::move(*messages)] {
      if (!found.empty()) store_.observations.set_kernel_messages(subject.attempt().id, found);
      judge(subject);
    };
  });
}

void OpenAttempts::judge(const Subject& subject) {
  start_task(subject.file_pool(), subject, [this, subject](const store::Store& reader) -> Completion {
    return [this, subject,
            ending = ending_of(reader, *subject.pipeline, *subject.job, subject.allocation.dir, subject.now)] {
      close(subject, ending);
    };
  });
}

void OpenAttempts::store_conclusion(const Subject& subject, const store::Conclusion& conclusion) {
  store_.attempts.conclude(subject.attempt().id, conclusion);
  progress_ = {.has_more = true,
               .has_concluded = true,
               .has_diagnosed = progress_.has_diagnosed || conclusion.diagnosis.has_value()};
}

void OpenAttempts::close(const Subject& subject, const store::Conclusion& conclusion) {
  store_conclusion(subject, conclusion);
  tasks_.start(subject.file_pool(), subject.allocation.key, [subject](const store::Store& reader) {
    workspace::clear_last_attempt(reader.state(), *subject.pipeline, *subject.job);
    return Completion();
  });
}

}  // namespace meshci::driver
