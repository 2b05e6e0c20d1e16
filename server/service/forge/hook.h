#pragma once

// What GitHub's and GitLab's webhooks say.

#include "server/service/config.h"
#include "server/service/headers.h"
#include "server/service/payloads.h"

namespace meshci::service {

// The command that a comment gives, if any. Its commit is as it was written, and so may be short or empty.
std::optional<PullEvent> command_in(const Comment& comment, std::int64_t number, const GateSettings& gate);

// Without a secret, no delivery is.
bool is_authentic(const ForgeSettings& forge, const Headers& header, std::string_view body);

// The delivery's id, which a repeat of it also has. It is empty if the provider sent none.
std::string delivery_of(const ForgeSettings& forge, const Headers& header);

// Returns nothing for an event that does not concern meshci.
std::optional<PullEvent> pull_event_in(const ForgeSettings& forge, const Headers& header, const FlatJson& body);

}  // namespace meshci::service
