#pragma once

#include "server/service/web.h"

namespace meshci::service {

// When to call again, if this reply says that we have called too often. It reads GitHub's and GitLab's headers.
std::optional<Time> rate_limited_until(const WebReply& reply, Time now);

// For a reply that is not a success. It throws a TaskError where the reply shows when, or whether, to try again.
[[noreturn]] void throw_for(const std::string& what, const WebReply& reply, Time now);

}  // namespace meshci::service
