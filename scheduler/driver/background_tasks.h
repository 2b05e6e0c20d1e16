#pragma once

// Slow work, off the driver's thread. A task may read the store but never writes it: it returns a completion, which
// the driver's thread runs. So one connection writes, and a crash between the two loses only work that is done again.

#include <chrono>
#include <compare>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <thread>

#include "common/core/engine.h"
#include "store/sql/store.h"

namespace meshci::driver {

// The threads on which a task runs. No two work_dirs share one, so one that hangs delays nothing else.
struct Pool {
  enum class Use {
    executor,  // One thread, so that an executor's calls keep their order.
    files,     // Several threads.
    orders,    // One thread, for calls that take no time unless the work_dir hangs.
  };

  std::string work_dir;  // Empty for tasks that touch none.
  Use use = Use::files;
  ExecutorKind executor = {};  // For Use::executor.

  auto operator<=>(const Pool&) const = default;
};

class BackgroundTasks {
 public:
  using Completion = std::function<void()>;
  // It may outlive the driver, stuck in a work_dir, so it must own all that it uses. Its completion need not.
  using Task = std::function<Completion(const store::Store&)>;
  using Hangs = std::map<std::string, std::chrono::seconds>;

  // Without threads a task is done as it is started, which makes the order of everything repeatable.
  BackgroundTasks(const store::Store& store, bool has_threads);
  BackgroundTasks(const BackgroundTasks&) = delete;
  BackgroundTasks& operator=(const BackgroundTasks&) = delete;
  // Waits for orders and for the tasks that have begun, unless their work_dirs hang. Drops the rest.
  ~BackgroundTasks();

  // The subject and the pool are busy from now until the completion runs.
  void start(const Pool& pool, const std::string& subject, Task task);
  bool is_busy(const std::string& subject) const { return open_.contains(subject); }
  bool is_busy(const Pool& pool) const;

  // Runs completions as their tasks end, and throws what those threw. It waits only for tasks younger than `patience`.
  void drain(std::chrono::milliseconds patience);

  // The work_dirs that hang, and for how long. A slow task may only have much to do, so this has its work_dir pinged,
  // and a later call goes by the answer.
  Hangs find_hangs();

 private:
  using Clock = std::chrono::steady_clock;
  struct Open {
    Pool pool;
    Clock::time_point started_at;
  };
  struct Queues;

  void enqueue(const Pool& pool, const std::string& subject, Task task);

  const store::Store& store_;
  bool has_threads_;
  std::map<std::string, Open> open_;
  std::multimap<Pool, std::thread> threads_;
  std::shared_ptr<Queues> queues_;
};

}  // namespace meshci::driver
