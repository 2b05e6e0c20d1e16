#pragma once

#include <memory>
#include <optional>

#include "agent/system/background.h"
#include "common/core/launch.h"

namespace meshci::agent {

// Reads and writes an attempt's stop and inquiry files on its own thread, so that no call here ever waits.
class ControlFiles {
 public:
  explicit ControlFiles(const AttemptDir& dir);

  std::optional<StopReason> stop() const;
  // Returns a new inquiry, or nothing if the latest has been taken already.
  std::optional<Inquiry> take_inquiry();
  // The stop file is written at once by that thread, which the destructor waits for.
  void order_stop(StopReason reason);

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
  Background thread_;
};

}  // namespace meshci::agent
