#pragma once

#include "core/time.h"

namespace meshci::platform {

// The wall clock, for what is stored. Waits and deadlines inside one process use std::chrono::steady_clock.
Time now();

}  // namespace meshci::platform
