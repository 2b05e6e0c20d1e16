#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "common/core/time.h"

namespace meshci {

// An attempt's progress so far. Each time is when the driver learnt of the event, by the driver's own clock, so
// neither a node's wrong clock nor a driver that was away can make a job look stalled.
struct Pace {
  std::optional<Time> active_at;  // The last sign of life. Empty until a process has started.
  Time advanced_at;               // The last step, or the last mebibyte of file traffic.
  std::int64_t bytes_moved = 0;   // File traffic since `advanced_at`.
  bool has_stepped = false;
  int finished_nodes = 0;

  // Later runs of the job take their stall timeouts from these.
  std::chrono::seconds longest_startup_silence{0};
  std::chrono::seconds longest_silence{0};
  std::chrono::seconds longest_stepless{0};

  std::optional<Time> asked_at;  // When the agents were last asked for evidence, which also names that inquiry.
  int answers = 0;
  std::optional<Time> stopped_at;
};

// How long an agent waits for flight-recorder dumps that are under way before it stops a hung job. The driver allows
// the agent this much extra time.
constexpr std::chrono::seconds kLongestDumpWait{60};

}  // namespace meshci
