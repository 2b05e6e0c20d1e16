#pragma once

#include "server/route.h"

namespace meshci::server {

// In Prometheus's text format.
std::string metrics_text(const Call& call);

}  // namespace meshci::server
