#pragma once

#include <chrono>
#include <string>

#include "common/core/time.h"

namespace meshci {

// A reading of the monotonic clock. Two readings can be compared only if they are from the same boot.
struct Uptime {
  std::string boot;  // Empty if there is no reading.
  std::chrono::microseconds length{0};
};

// One instant, by both of a machine's clocks.
struct Moment {
  Moment(Time wall_time = {}, Uptime steady = {}) : wall(wall_time), uptime(std::move(steady)) {}

  Time wall;
  Uptime uptime;
};

}  // namespace meshci
