#pragma once

#include <sys/types.h>

#include <vector>

#include "common/platform/files.h"
#include "scheduler/executors/executor.h"

namespace meshci::executors {

// Runs every node on this machine. The agents outlive the driver, and a held lock, never a pid, shows that one lives.
class LocalExecutor final : public Executor {
 public:
  Receipt submit(const Allocation& allocation, const Order& order) override;
  std::vector<ExecutorStatus> poll(const std::vector<Allocation>& allocations) override;
  void withdraw(const Allocation& allocation) override { kill(allocation); }  // Nothing here waits for nodes.
  bool kill(const Allocation& allocation) override;

 private:
  platform::Path agent_program_ = platform::program_dir() / "ci-agent";
  std::vector<pid_t> children_;  // Kept only to be reaped.
};

}  // namespace meshci::executors
