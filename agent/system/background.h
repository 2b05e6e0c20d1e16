#pragma once

// Anything that can block (a file system, a driver, another process's /proc entry) runs on its own thread, so that the
// thread which empties the ranks' pipes never waits for it.

#include <chrono>
#include <functional>
#include <future>
#include <mutex>
#include <stop_token>
#include <utility>
#include <vector>

#include "common/core/event.h"

namespace meshci::agent {

// The thread may be stuck for ever, and so is never joined: `work` must own all that it uses.
class Background {
 public:
  using Work = std::function<void(const std::stop_token&)>;

  // The destructor asks the work to stop, and waits at most `stop_timeout` for it to do so.
  explicit Background(Work work, std::chrono::seconds stop_timeout = std::chrono::seconds(3));
  Background(const Background&) = delete;
  Background& operator=(const Background&) = delete;
  ~Background();

  // Returns whether the work has ended, after waiting at most `limit` for it.
  bool done(std::chrono::milliseconds limit = {}) const;

 private:
  std::stop_source stop_;
  std::future<void> ended_;
  std::chrono::seconds stop_timeout_;
};

// Sleeps for `length`. If a stop is requested, it returns false at once.
bool pause_for(std::chrono::milliseconds length, const std::stop_token& stop);

// Carries facts from background threads to the thread that writes the spool.
class Mailbox {
 public:
  void post(Fact fact) {
    const std::lock_guard lock(mutex_);
    facts_.push_back(std::move(fact));
  }
  std::vector<Fact> take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(facts_, {});
  }

 private:
  std::mutex mutex_;
  std::vector<Fact> facts_;
};

}  // namespace meshci::agent
