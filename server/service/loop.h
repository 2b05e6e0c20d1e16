#pragma once

#include <functional>

#include "common/platform/signals.h"
#include "server/service/hub.h"

namespace meshci::service {

void log_warnings(const Config& config);

// Drives pipelines, fires schedules and works off the outbox, until SIGTERM or SIGINT. SIGHUP reads the configuration
// again. `on_change` is called when the store has been written to.
void run_loop(Hub& hub, const ConfigSource& source, const platform::SignalQueue& signals,
              const std::function<void()>& on_change);

}  // namespace meshci::service
