#pragma once

// Slow work, off the driver's thread. A task may read the store but never writes it: it returns a completion, which
// the driver's thread runs. So one connection writes, and a crash between the two loses only work that is done again.

#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "common/core/engine.h"
#include "store/sql/store.h"

namespace meshci::driver {

// The threads on which a task runs. Each executor has one of its own, so its calls keep their order, and an engine
// that does not answer delays nothing else. Work on files has a pool of several.
using Pool = std::optional<ExecutorKind>;
constexpr Pool kFilePool;

class BackgroundTasks {
 public:
  using Completion = std::function<void()>;
  using Task = std::function<Completion(const store::Store&)>;

  // Without threads a task is done as it is started, which makes the order of everything repeatable.
  BackgroundTasks(const store::Store& store, bool has_threads) : store_(store), has_threads_(has_threads) {}
  BackgroundTasks(const BackgroundTasks&) = delete;
  BackgroundTasks& operator=(const BackgroundTasks&) = delete;
  ~BackgroundTasks();  // Waits for those that have begun, and drops the rest.

  // The subject and the pool are busy from now until the completion runs.
  void start(Pool pool, const std::string& subject, Task task);
  bool is_busy(const std::string& subject) const { return open_.contains(subject); }
  bool is_busy(Pool pool) const;

  // Runs completions as their tasks end, and throws what those threw. It waits only for tasks younger than `patience`.
  void drain(std::chrono::milliseconds patience);

 private:
  using Clock = std::chrono::steady_clock;
  struct Open {
    Pool pool;
    Clock::time_point started_at;
  };

  // The task comes back too, so that the driver's thread is the last to let go of what it captured.
  struct Done {
    std::string subject;
    Task task;
    Completion completion;
  };

  void work(Pool pool);

  const store::Store& store_;
  bool has_threads_;
  std::map<std::string, Open> open_;
  std::multimap<Pool, std::thread> threads_;

  std::mutex mutex_;  // For what follows.
  std::condition_variable changed_;
  std::map<Pool, std::deque<std::pair<std::string, Task>>> waiting_;
  std::deque<Done> done_;
  bool closing_ = false;
};

}  // namespace meshci::driver
