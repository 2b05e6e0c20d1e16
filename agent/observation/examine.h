#pragma once

#include <sys/types.h>

#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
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
  std::string search_path;
};

// Watches the node's ranks for a second or more, without disturbing them.
std::vector<RankState> examine(const NodeView& view, const std::stop_token& stop);

// activity.cpp
// Tells what a process is doing now, from its state and its current system call. The answer is `unknown` if the kernel
// does not show those.
Doing activity_of(pid_t pid);

// python_stack.cpp
bool is_python(pid_t pid);

// Returns the main thread's frames from the output of `py-spy dump`, innermost first.
std::vector<std::string> parse_py_spy(std::string_view output, pid_t pid);

// Sets `stack`, or else `no_stack`. `search_path` is the job's PATH, where its py-spy is.
void add_python_stack(RankState& state, const std::string& search_path, const std::stop_token& stop);

}  // namespace meshci::agent
