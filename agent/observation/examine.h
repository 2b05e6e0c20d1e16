#pragma once

#include <sys/types.h>

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "agent/observation/last_lines.h"
#include "common/core/observations.h"

namespace meshci::agent {

// What the supervisor knows of a node's ranks before they are examined.
struct NodeView {
  struct Root {
    std::optional<int> rank;
    pid_t pid = 0;  // It is 0 once the process has exited.
  };
  std::vector<Root> roots;
  NodeRanks ranks;
  LastLines last_lines;
  std::optional<std::string> visible_gpus;
  std::vector<std::string> trees;  // The job's tree, by its given path and by its real one.
};

// Watches the node's ranks for a second or more, without disturbing them.
std::vector<RankState> examine(const NodeView& view, const std::stop_token& stop);

// activity.cpp
// Tells what a process is doing now, from its state and its current system call. The answer is `unknown` if the kernel
// does not show those.
Doing activity_of(pid_t pid);

}  // namespace meshci::agent
