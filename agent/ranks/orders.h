#pragma once

#include <memory>
#include <optional>

#include "agent/background.h"
#include "common/core/launch.h"

namespace meshci::agent {

// Reads and writes the attempt directory's orders from a thread of its own, so that no call here ever waits.
class Orders {
 public:
  explicit Orders(const AttemptDir& dir);

  std::optional<StopReason> stop() const;
  // Each inquiry, once.
  std::optional<Inquiry> take_inquiry();
  // It is written within a tenth of a second, and at the latest by the destructor.
  void order_stop(StopReason reason);

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
  Background thread_;
};

}  // namespace meshci::agent
