#pragma once

// What GitHub's and GitLab's webhooks say.

#include <map>

#include "server/service/config.h"
#include "server/service/headers.h"
#include "server/service/flat_json.h"

namespace meshci::service {

bool is_authentic(const ForgeSettings& forge, const Headers& header, std::string_view body);

// The same for a delivery that is repeated. Empty if it has none.
std::string delivery_of(const ForgeSettings& forge, const Headers& header);

// Nothing for an event that is no concern of ours. Otherwise it has `number`, `actor`, `actor_id`, a `commit`, and a
// `kind`: push, approval, closing, or renewal for a pull request that is reopened or has a new base.
std::optional<FlatJson> pull_event_in(const ForgeSettings& forge, const Headers& header, const FlatJson& body);

bool is_full_hash(const std::string& text);

}  // namespace meshci::service
