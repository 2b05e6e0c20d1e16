#pragma once

#include "server/api/route.h"

namespace meshci::api {

// In Prometheus's text format.
std::string metrics_text(const Call& call);

}  // namespace meshci::api
