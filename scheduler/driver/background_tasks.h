#pragma once

// Slow work, off the driver's thread. An errand may read the store but never writes it: it returns a sequel, which the
// driver's thread runs. So one connection writes, and a crash between the two loses only work that is done again.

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

#include "store/store.h"

namespace meshci::driver {

// Each executor has one thread, so its calls keep their order, and a controller that is away delays nothing else.
enum class Lane { local, slurm, files };

class Errands {
 public:
  using Sequel = std::function<void()>;
  using Errand = std::function<Sequel(const store::Store&)>;

  // Without threads an errand is done as it is started, which makes the order of everything repeatable.
  Errands(const store::Store& store, bool has_threads) : store_(store), has_threads_(has_threads) {}
  Errands(const Errands&) = delete;
  Errands& operator=(const Errands&) = delete;
  ~Errands();  // Waits for those that have begun, and drops the rest.

  // The subject and the lane are busy from now until the sequel runs.
  void start(Lane lane, const std::string& subject, Errand errand);
  bool is_busy(const std::string& subject) const { return open_.contains(subject); }
  bool is_busy(Lane lane) const;

  // Runs sequels as their errands end, and throws what those threw. It waits only for errands younger than `patience`.
  void settle(std::chrono::milliseconds patience);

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
  std::map<Lane, std::deque<std::pair<std::string, Errand>>> waiting_;
  std::deque<std::pair<std::string, Sequel>> done_;
  bool closing_ = false;
};

}  // namespace meshci::driver
