#pragma once

// Works out which Pythons a command starts, by reading it and the scripts that it calls. It runs nothing. Unlike
// watching the job's processes, this gives the same answer however soon the job ends.

#include <vector>

#include "agent/environment/interpreter.h"
#include "common/platform/process.h"

namespace meshci::agent {

struct NamedPythons {
  std::vector<PythonCall> calls;  // These are in the command's order, without installers such as pip.
  bool unsure = false;            // The command starts a Python that could not be identified.
};

NamedPythons pythons_named_by(const platform::Command& command);

}  // namespace meshci::agent
