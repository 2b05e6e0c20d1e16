#pragma once

#include <optional>

#include "common/core/error.h"
#include "common/core/time.h"
#include "server/service/web.h"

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

// refusal.cpp
// When to call again, if this reply says that we have called too often. It reads GitHub's and GitLab's headers.
std::optional<Time> rate_limited_until(const WebReply& reply, Time now);

// For a reply that is not a success. It throws a TaskError where the reply shows when, or whether, to try again.
[[noreturn]] void throw_for(const std::string& what, const WebReply& reply, Time now);

}  // namespace meshci::service
