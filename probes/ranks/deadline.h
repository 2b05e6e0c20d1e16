#pragma once

#include <algorithm>
#include <chrono>
#include <stdexcept>
#include <string>

namespace meshci::probes {

class Deadline {
 public:
  explicit Deadline(std::chrono::milliseconds limit) : limit_(limit), end_(Clock::now() + limit) {}

  std::chrono::milliseconds left() const {
    return std::max(std::chrono::ceil<std::chrono::milliseconds>(end_ - Clock::now()), std::chrono::milliseconds(0));
  }

  bool passed() const { return Clock::now() >= end_; }

  // This is worded as Gloo words it, so that one triage rule reads both.
  std::runtime_error timed_out(const std::string& awaited) const {
    return std::runtime_error("Timed out waiting " + std::to_string(limit_.count()) + "ms for " + awaited);
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::chrono::milliseconds limit_;
  Clock::time_point end_;
};

}  // namespace meshci::probes
