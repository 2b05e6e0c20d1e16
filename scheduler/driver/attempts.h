#pragma once

// Takes each open attempt from `submitting` to its conclusion. An attempt has one task at a time, and goes round:
// its executor is polled, its spools are read to their ends, and scheduler/policy/follow chooses the action. The order
// matters, since agents that were dead at the poll have nothing to add to spools that are read after it.

#include <functional>
#include <map>
#include <memory>
#include <stop_token>

#include "scheduler/driver/background_tasks.h"
#include "scheduler/executors/executor.h"
#include "scheduler/policy/follow.h"

namespace meshci::driver {

// The running pipelines as one read found them. Each task that points into it keeps it alive.
using Snapshot = std::shared_ptr<const std::vector<Pipeline>>;

// Each work_dir gets executors of its own, since an executor's calls are made one at a time and touch its files.
using MakeExecutor = std::function<std::shared_ptr<executors::Executor>(ExecutorKind)>;

class OpenAttempts {
 public:
  OpenAttempts(store::Store& store, BackgroundTasks& tasks, MakeExecutor make_executor, platform::Path programs);
  OpenAttempts(const OpenAttempts&) = delete;
  OpenAttempts& operator=(const OpenAttempts&) = delete;
  ~OpenAttempts();

  // Stores which attempts wait for a work_dir that hangs, and ends those that cannot wait. Returns whether it changed
  // the store.
  bool note_hangs(const Snapshot& running, const BackgroundTasks::Hangs& hangs, const Moment& now);
  // Asks each executor that is idle and due about all its attempts at once.
  void poll(const Snapshot& running, const Moment& now);
  // Starts the round of each attempt that has no task. `running` must have been read since the last completion.
  void advance(const Snapshot& running, const Moment& now);
  // By the last poll. A driver that has been away must not take an attempt that ended long ago for overdue.
  bool may_be_running(const Attempt& attempt) const;
  // Whether this driver has watched it for `length` without an event from any of its agents.
  bool has_been_silent(const Attempt& attempt, std::chrono::seconds length, const Moment& now) const;
  // Kills an attempt whose agents should have ended it.
  void force(const Snapshot& running, const Pipeline& pipeline, const Job& job, StopReason reason, const Moment& now);
  // The next poll of this cluster's executor will not wait for its interval.
  void poll_soon(const Cluster& cluster);

  struct Progress {
    bool has_more = false;  // Another tick would have something to do at once.
    bool has_concluded = false;
    bool has_diagnosed = false;  // One of the attempts that it concluded had failed.
  };
  Progress take_progress() { return std::exchange(progress_, {}); }

 private:
  // A job and its last attempt.
  struct Subject {
    Snapshot owner;
    const Pipeline* pipeline;
    std::shared_ptr<const Job> job;
    executors::Allocation allocation;
    Time now;  // By the attempt's own clock, as are the times in its Memory.
    Pool executor_pool;
    std::shared_ptr<executors::Executor> executor;
    std::stop_token dropped;

    const Attempt& attempt() const { return *job->last_attempt(); }
    const Cluster& cluster() const { return pipeline->cluster_of(*job); }
    Pool file_pool() const { return {executor_pool.work_dir}; }
  };
  // What is remembered of an attempt only saves work. A restarted driver finds it all again.
  struct Memory {
    std::optional<ExecutorStatus> status;  // From the last poll, until it has been acted on.
    bool may_be_running = false;
    bool has_files = false;
    bool is_over = false;  // It has been killed, and only its spools are left to read.
    std::optional<Time> read_at;
    std::optional<Time> heard_at;      // Its last event, or else when this driver began to watch it.
    std::optional<Time> unclaimed_at;  // When its batch job was last known not to have begun.
    std::optional<Time> forced_at;
    std::optional<Time> cancelled_at;  // When this driver first saw the cancel.
    std::stop_source drop;             // Tells a task that is stuck in the work_dir that its work is no longer wanted.
  };

  Subject subject_of(const Snapshot& running, const Pipeline& pipeline, const Job& job, const Moment& now);
  Pool executor_pool_of(const Cluster& cluster) const;
  std::shared_ptr<executors::Executor> executor_on(const Pool& pool);
  void remember(const std::string& key, ExecutorStatus status, Time asked_at);
  void start_task(const Pool& pool, const Subject& subject, BackgroundTasks::Task task);
  void give_up(const Subject& subject, const std::string& error);
  bool must_abandon(const Pipeline& pipeline, const Job& job, std::optional<std::chrono::seconds> hung_for,
                    const Moment& now);
  void abandon(const Subject& subject);

  void read(const Subject& subject, std::optional<ExecutorStatus> status);
  void follow(Subject subject, const ExecutorStatus& status);
  void supervise(const Subject& subject, const ExecutorStatus& status, const std::vector<Event>& events);
  void force(const Subject& subject, std::optional<StopReason> reason = {});
  bool may_force(const Subject& subject, const std::string& task);
  void make_files(const Subject& subject);
  void submit(const Subject& subject);
  void note_receipt(const Subject& subject, const executors::Receipt& receipt);
  void withdraw(const Subject& subject);
  void kill(const Subject& subject, bool agents_finished);
  void conclude(const Subject& subject);
  void judge(const Subject& subject);
  void store_conclusion(const Subject& subject, const store::Conclusion& conclusion);
  void close(const Subject& subject, const store::Conclusion& conclusion);

  store::Store& store_;
  BackgroundTasks& tasks_;
  MakeExecutor make_executor_;
  std::map<Pool, std::shared_ptr<executors::Executor>> executors_;
  platform::Path programs_;
  std::map<std::string, Memory> memory_;  // By key.
  std::map<Pool, std::optional<Time>> polled_at_;
  Progress progress_;
};

}  // namespace meshci::driver
