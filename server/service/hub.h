#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "server/service/config.h"
#include "store/sql/store.h"

namespace meshci::service {

// What the service's threads share. Each has its own connection to the store.
class Hub {
 public:
  Hub(store::StateDir state, Config config);

  const store::StateDir& state() const { return state_; }
  store::Store open_store() const;

  // A reload makes a new Config, so the one that is returned never changes.
  std::shared_ptr<const Config> config() const;
  void set_config(Config config);

  // Wakes the loop. The descriptor `wakes` stays readable until the loop reads it.
  void wake() const;
  int wakes() const { return wakes_.get(); }

  // Keeps a pipeline's queued jobs starting, until it is let go.
  void attend(std::int64_t pipeline_id, platform::Descriptor attendance);
  void let_go(std::int64_t pipeline_id);

  std::atomic<bool> is_stopping = false;
  std::atomic<bool> is_disk_full = false;
  std::atomic<bool> has_new_bisection = true;
  std::atomic<Time> last_turn;  // When the loop last ran without an error.

 private:
  store::StateDir state_;
  platform::Descriptor wakes_;

  mutable std::mutex mutex_;  // This guards the members below.
  std::shared_ptr<const Config> config_;
  std::map<std::int64_t, platform::Descriptor> attended_;
};

}  // namespace meshci::service
