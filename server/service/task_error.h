#pragma once

#include <optional>

#include "common/core/error.h"
#include "common/core/time.h"

namespace meshci::service {

// A task has failed, and the other side has said something about trying again. Any other exception means back-off.
class TaskError : public EnvironmentError {
 public:
  explicit TaskError(const std::string& message, std::optional<Time> retry_at = std::nullopt)
      : EnvironmentError(message), retry_at_(retry_at) {}

  std::optional<Time> retry_at() const { return retry_at_; }  // Empty if trying again is of no use.

 private:
  std::optional<Time> retry_at_;
};

}  // namespace meshci::service
