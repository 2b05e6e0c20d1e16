#pragma once

// Slow work, off the driver's thread. An task may read the store but never writes it: it returns a completion, which
// the driver's thread runs. So one connection writes, and a crash between the two loses only work that is done again.

#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "store/sql/store.h"

namespace meshci::driver {

// Each executor has one thread, so its calls keep their order, and a controller that is away delays nothing else.
enum class Lane { local, slurm, files };

class BackgroundTasks {
 public:
  using Completion = std::function<void()>;
  using BackgroundTask = std::function<Completion(const store::Store&)>;

  // Without threads an task is done as it is started, which makes the order of everything repeatable.
  BackgroundTasks(const store::Store& store, bool has_threads) : store_(store), has_threads_(has_threads) {}
  BackgroundTasks(const BackgroundTasks&) = delete;
  BackgroundTasks& operator=(const BackgroundTasks&) = delete;
  ~BackgroundTasks();  // Waits for those that have begun, and drops the rest.

  // The subject and the lane are busy from now until the completion runs.
  void start(Lane lane, const std::string& subject, BackgroundTask task);
  bool is_busy(const std::string& subject) const { return open_.contains(subject); }
  bool is_busy(Lane lane) const;

  // Runs sequels as their tasks end, and throws what those threw. It waits only for tasks younger than `patience`.
  void drain(std::chrono::milliseconds patience);

 private:
  using Clock = std::chrono::steady_clock;
  struct Open {
    Lane lane;
    Clock::time_point started_at;
  };

  void work(Lane lane);

  const store::Store& store_;
  bool has_threads_;
  std::map<std::string, Open> open_;
  std::multimap<Lane, std::thread> threads_;

  std::mutex mutex_;  // For what follows.
  std::condition_variable changed_;
  std::map<Lane, std::deque<std::pair<std::string, BackgroundTask>>> waiting_;
  std::deque<std::pair<std::string, Completion>> done_;
  bool closing_ = false;
};

}  // namespace meshci::driver
