#pragma once

#include "common/core/time.h"

namespace meshci::platform {

// The wall clock, for what is stored. Waits and deadlines inside one process use std::chrono::steady_clock.
Time now();

// For lengths of time that are stored, and so span processes.
Moment moment();

}  // namespace meshci::platform
