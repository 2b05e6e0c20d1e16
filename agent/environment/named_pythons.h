#pragma once

// Reads which Pythons a command starts, through the scripts that it calls. Unlike a look at its processes, this gives
// the same answer however soon the job ends. It runs nothing.

#include <vector>

#include "agent/environment/interpreter.h"
#include "common/platform/process.h"

namespace meshci::agent {

struct NamedPythons {
  std::vector<PythonCall> calls;  // In the command's order, less those that only set up.
  bool unsure = false;            // It starts one that could not be worked out.
};

NamedPythons pythons_named_by(const platform::Command& command);

}  // namespace meshci::agent
