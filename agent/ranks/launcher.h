#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/core/launch.h"
#include "common/platform/process.h"

namespace meshci::agent {

struct Master {
  std::string address;
  int port = 0;
};

struct ProcessPlan {
  std::optional<int> rank;  // It is empty for a process that serves the whole node, such as torchrun.
  platform::Command command;
};

// Returns the processes that one node starts, for any of the three launchers.
std::vector<ProcessPlan> processes_for(const Launch& launch, int node, const Master& master);

// Replaces {config} by a reference to $MESHCI_CONFIG that is one word, inside quotes or out. The path itself never
// enters the command, so no character in it can mean anything to the shell.
std::string expand_config(const std::string& command);

}  // namespace meshci::agent
