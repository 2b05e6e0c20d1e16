#pragma once

#include <string>
#include <vector>

#include "core/launch.h"

namespace meshci::executors {

// One attempt, as an executor sees it.
struct Allocation {
  std::string key;
  AttemptDir dir;
  int nodes = 1;
};

// Starts one agent on each node of an attempt. It keeps nothing that a restarted driver would need.
class Executor {
 public:
  Executor() = default;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  virtual ~Executor() = default;

  // May be called again for the same attempt: an agent claims its node, so no command starts twice.
  virtual void submit(const Allocation& allocation) = 0;

  // The nodes whose agents are alive. Any other has written all that it ever will.
  virtual std::vector<int> live_nodes(const Allocation& allocation) = 0;

  // Ends every process of the attempt, with no help from its agents.
  virtual void kill(const Allocation& allocation) = 0;
};

}  // namespace meshci::executors
