#pragma once

// Takes each open attempt from `submitting` to its conclusion. An attempt has one task at a time, and goes round:
// its executor sights it, its spools are read to their ends, and scheduler/policy/follow chooses the action. The order
// matters, since agents that were dead at the sighting have nothing to add to spools that are read after it.

#include <map>
#include <memory>

#include "scheduler/driver/background_tasks.h"
#include "scheduler/executors/executor.h"
#include "scheduler/policy/follow.h"

namespace meshci::driver {

struct Executors {
  std::unique_ptr<executors::Executor> local;
  std::unique_ptr<executors::Executor> slurm;
};

// The running pipelines as one read found them. BackgroundTasks keep it alive.
using Snapshot = std::shared_ptr<const std::vector<Pipeline>>;

class OpenAttempts {
 public:
  OpenAttempts(store::Store& store, BackgroundTasks& tasks, const Executors& executors, platform::Path programs);

  // Asks each executor that is idle and due about all its attempts at once.
  void poll(const Snapshot& running, const Moment& now);
  // Starts the round of each attempt that has no task. `running` must have been read since the last completion.
  void advance(const Snapshot& running, const Moment& now);
  // By its last sighting. A driver that has been away must not take one that ended long ago for overdue.
  bool may_be_running(const Attempt& attempt) const;
  // Whether this driver has watched it for so long without a word from any of its agents.
  bool has_been_silent(const Attempt& attempt, std::chrono::seconds length, const Moment& now) const;
  // For an attempt whose agents should have ended it.
  void force(const Snapshot& running, const Pipeline& pipeline, const Job& job, const Moment& now);
  // Has the next poll of this cluster's executor not wait for its interval.
  void hurry(const Cluster& cluster);

  struct News {
    bool has_more = false;  // Another tick would have something to do at once.
    bool has_concluded = false;
  };
  News take_news() { return std::exchange(news_, {}); }

 private:
  // A job and its last attempt.
  struct Subject {
    Snapshot owner;
    const Pipeline* pipeline;
    std::shared_ptr<const Job> job;
    executors::Allocation allocation;
    Time now;  // By the attempt's own clock, as are the times in its Memory.

    const Attempt& attempt() const { return *job->last_attempt(); }
    const Cluster& cluster() const { return pipeline->cluster_of(*job); }
  };
  // Only saves work: a driver that has none of it looks again.
  struct Memory {
    std::optional<ExecutorStatus> sighting;  // Not yet followed.
    bool may_be_running = false;
    bool has_files = false;
    bool is_over = false;  // It has been killed, and only its spools are left to read.
    std::optional<Time> read_at;
    std::optional<Time> heard_at;      // Or else when this driver began to watch it.
    std::optional<Time> unclaimed_at;  // When its batch job was last known not to have begun.
    std::optional<Time> forced_at;
  };

  Subject subject_of(const Snapshot& running, const Pipeline& pipeline, const Job& job, const Moment& now) const;
  executors::Executor& executor_of(Lane lane) const;
  void remember(const std::string& key, ExecutorStatus sighting, Time asked_at);
  void send(Lane lane, const Subject& subject, BackgroundTasks::BackgroundTask task);
  void give_up(const Subject& subject, const std::string& error);

  void read(const Subject& subject, std::optional<ExecutorStatus> sighting);
  void follow(Subject subject, const ExecutorStatus& sighting);
  void supervise(const Subject& subject, const ExecutorStatus& sighting, const std::vector<int>& unfinished);
  void force(const Subject& subject);
  void make_files(const Subject& subject);
  void submit(const Subject& subject);
  void note_receipt(const Subject& subject, const executors::Receipt& receipt);
  void withdraw(const Subject& subject);
  void kill(const Subject& subject, bool agents_finished);
  void conclude(const Subject& subject);
  void close(const Subject& subject, const store::Conclusion& conclusion);

  store::Store& store_;
  BackgroundTasks& tasks_;
  const Executors& executors_;
  platform::Path programs_;
  std::map<std::string, Memory> memory_;  // By key.
  std::map<Lane, Time> polled_at_;
  News news_;
};

}  // namespace meshci::driver
