#pragma once

// What GitHub's and GitLab's webhooks say.

#include "server/service/config.h"
#include "server/service/headers.h"
#include "server/service/payloads.h"

namespace meshci::service {

bool is_authentic(const ForgeSettings& forge, const Headers& header, std::string_view body);

// The delivery's id, which a repeat of it also has. It is empty if the provider sent none.
std::string delivery_of(const ForgeSettings& forge, const Headers& header);

// Returns nothing for an event that does not concern meshci.
std::optional<PullEvent> pull_event_in(const ForgeSettings& forge, const Headers& header, const FlatJson& body);

}  // namespace meshci::service
