#pragma once

// The loops in which a command drives the state directory, or watches while another process does.

#include <cstdint>

#include "cli/command.h"
#include "common/platform/signals.h"
#include "scheduler/driver/driver.h"
#include "server/operations/bisector.h"

namespace meshci::cli {

// An agent's exit wakes the loop, so that its nodes are given out at once.
platform::SignalQueue listen_for_signals();

// Until the pipeline ends. If this fails its agents go on, and the error says how to go back to them.
Pipeline drive(const Options& options, store::Store& store, std::int64_t id, driver::Driver::Setup setup,
               const platform::SignalQueue& signals);

// Until the bisection is over, or has been interrupted twice.
Result<Bisection> drive(const Options& options, store::Store& store, Bisection bisection,
                        const platform::SignalQueue& signals);

}  // namespace meshci::cli
