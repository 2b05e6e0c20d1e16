#pragma once

#include <sys/types.h>

#include <vector>

#include "agent/environment/interpreter.h"

namespace meshci::agent {

// The Pythons that one rank has been seen to run, less those that only set up. A short-lived one is missed.
class SeenPythons {
 public:
  explicit SeenPythons(pid_t rank) : rank_(rank) {}

  void look();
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
