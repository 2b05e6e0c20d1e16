#pragma once

#include <sys/types.h>

#include <vector>

#include "agent/environment/interpreter.h"

namespace meshci::agent {

// Collects the Pythons that one rank is seen to run, except installers. A short-lived one may be missed.
class SeenPythons {
 public:
  explicit SeenPythons(pid_t rank) : rank_(rank) {}

  void scan();
  bool empty() const { return seen_.empty(); }
  // Those that ran longest come first.
  std::vector<PythonCall> calls() const;

 private:
  using Clock = std::chrono::steady_clock;

  struct Seen {
    PythonCall call;
    Clock::time_point first;
    Clock::time_point last;
  };

  pid_t rank_;
  std::vector<Seen> seen_;
};

}  // namespace meshci::agent
