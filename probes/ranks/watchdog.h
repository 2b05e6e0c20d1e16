// Gives a deadline to calls that have none. CUDA and NCCL can block for ever on a dead peer or a stuck GPU, and no
// other thread can safely interrupt them. So the only way out is to end the process.
#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "probes/ranks/deadline.h"

namespace meshci::probes {

// Reports why the probe cannot go on, and ends the process.
using GiveUp = std::function<void(const std::string& why)>;

class Watchdog {
 public:
  // Says why a call that is under way cannot end, if that is known before the deadline.
  using FailureCheck = std::function<std::optional<std::string>(const std::string& awaited)>;

  // Gives the limit on a call that begins now.
  using Timeout = std::function<std::chrono::milliseconds()>;

  // The last two functions are called on the watchdog's thread, `give_up` at most once.
  Watchdog(Timeout timeout, FailureCheck known_failure, GiveUp give_up);

  // Returns call(). Calls do not nest, and come from one thread.
  template <typename Call>
  auto watch(const char* awaited, Call call) {
    const Watch scope(*this, awaited);
    return call();
  }

 private:
  struct Watch {
    Watch(Watchdog& watchdog, const char* awaited);
    ~Watch();
    Watchdog& owner;
  };

  void watch_loop(const std::stop_token& stop);

  Timeout timeout_;
  FailureCheck known_failure_;
  GiveUp give_up_;

  std::mutex mutex_;
  const char* awaited_ = nullptr;
  std::optional<Deadline> deadline_;
  std::jthread thread_;  // It comes last, so that it stops before the other members are destroyed.
};

}  // namespace meshci::probes
