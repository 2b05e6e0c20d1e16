#pragma once

#include "server/service/config.h"

namespace meshci::service {

// Tries each repository, provider, mail server and Slack webhook, and returns what is wrong. It posts nothing that
// anyone would see. A plain webhook cannot be tried so, and is left out.
std::vector<InputError> try_credentials(const Config& config);

}  // namespace meshci::service
