#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace meshci {

using Time = std::chrono::sys_time<std::chrono::microseconds>;

// "2026-03-01T02:00:00.000Z"
std::string to_iso8601(Time time);

// Reads what to_iso8601 writes.
std::optional<Time> parse_iso8601(const std::string& text);

// "0.4s", "12s", "3m05s", "2h10m"
std::string to_short_text(std::chrono::microseconds duration);

// Reads a time limit as sbatch does: M, M:S, H:M:S, D-H, D-H:M or D-H:M:S.
std::optional<std::chrono::seconds> parse_slurm_time(std::string_view text);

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
