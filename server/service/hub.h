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

  // A reload does not change one that is being used.
  std::shared_ptr<const Config> config() const;
  void set_config(Config config);

  // Has the loop turn now. `wakes` is readable until it is emptied.
  void wake() const;
  int wakes() const { return wakes_.get(); }

  // Keeps a pipeline's queued jobs starting, until it is let go.
  void attend(std::int64_t pipeline_id, platform::Descriptor attendance);
  void let_go(std::int64_t pipeline_id);

  std::atomic<bool> is_stopping = false;
  std::atomic<bool> is_disk_full = false;
  std::atomic<bool> has_new_bisection = true;
  std::atomic<Time> last_turn;  // Of the loop, without an error.

 private:
  store::StateDir state_;
  platform::Descriptor wakes_;

  mutable std::mutex mutex_;  // For what follows.
  std::shared_ptr<const Config> config_;
  std::map<std::int64_t, platform::Descriptor> attended_;
};

}  // namespace meshci::service
