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
  std::optional<int> rank;  // Empty for a process that stands for the whole node.
  platform::Command command;
};

// What one node runs, for each of the three launchers.
std::vector<ProcessPlan> processes_for(const Launch& launch, int node, const Master& master);

// Replaces {config} by a reference to $MESHCI_CONFIG that is one word, inside quotes or out. The path itself never
// enters the command, so no character in it can mean anything to the shell.
std::string expand_config(const std::string& command);

}  // namespace meshci::agent
