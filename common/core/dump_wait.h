#pragma once

#include <chrono>

namespace meshci {

// How long an agent waits for flight-recorder dumps that are under way before it stops a hung job. The driver allows
// the agent this much extra time.
constexpr std::chrono::seconds kLongestDumpWait{60};

}  // namespace meshci
