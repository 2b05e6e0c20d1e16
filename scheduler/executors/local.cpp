#include "scheduler/executors/local.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "common/platform/lock.h"
#include "common/platform/process.h"
#include "scheduler/executors/confined.h"

namespace meshci::executors {
namespace {

platform::Path lock_of(const Allocation& allocation, int node) { return allocation.dir.of_node(node, ".lock"); }

// It stands for all the nodes in a sandbox, and is not in the folder that they may write.
platform::Path sandbox_lock_of(const Allocation& allocation) { return allocation.dir.path.string() + ".lock"; }

ExecutorStatus status_of(const Allocation& allocation) {
  ExecutorStatus status;
  try {
    const bool has_sandbox = platform::is_present(sandbox_lock_of(allocation));
    for (int node = 0; node < allocation.nodes; ++node) {
      if (platform::is_locked(has_sandbox ? sandbox_lock_of(allocation) : lock_of(allocation, node)))
        status.live_nodes.push_back(node);
    }
  } catch (const EnvironmentError& error) {
    return {.reason = error.what()};  // One attempt's files must not blind the driver to the others.
  }
  status.presence = status.live_nodes.empty() ? Presence::ended : Presence::running;
  return status;
}

}  // namespace

Receipt LocalExecutor::submit(const Allocation& allocation, const Order& order) {
  // A job can read its agent's variables.
  Variables variables = order.cluster.confinement ? order.variables : platform::own_variables();
  variables[kAttemptKeyVariable] = allocation.key;
  const auto start = [&](std::vector<std::string> argv, const platform::Path& lock_path, int node) {
    // The agent is handed its lock already held, as its standard input, so it never looks dead while it starts.
    const auto lock = platform::try_lock(lock_path);
    if (!lock) return;
    const platform::Descriptor errors =
        platform::open_file(allocation.dir.agent_errors(node), O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK);
    children_.push_back(platform::spawn({.argv = std::move(argv),
                                         .variables = variables,
                                         .directory = "/",
                                         .input = lock->get(),
                                         .errors = errors.get()}));
  };
  if (is_confined(order)) {
    start(local_sandbox_command(allocation, order, agent_program_), sandbox_lock_of(allocation), 0);
    return {};
  }
  for (int node = 0; node < allocation.nodes; ++node) {
    start({agent_program_, "exec", allocation.dir.path, "--node", std::to_string(node), "--master-addr", "127.0.0.1"},
          lock_of(allocation, node), node);
  }
  return {};
}

std::vector<ExecutorStatus> LocalExecutor::poll(const std::vector<Allocation>& allocations) {
  std::erase_if(children_, [](pid_t child) { return ::waitpid(child, nullptr, WNOHANG) != 0; });
  std::vector<ExecutorStatus> statuses;
  std::ranges::transform(allocations, std::back_inserter(statuses), status_of);
  return statuses;
}

bool LocalExecutor::kill(const Allocation& allocation) {
  // More than one pass, since a process can fork between being listed and being killed.
  constexpr int kPasses = 50;
  for (int pass = 0; pass < kPasses; ++pass) {
    std::vector<pid_t> victims = platform::processes_with_variable(kAttemptKeyVariable, allocation.key);
    if (victims.empty()) break;
    for (const pid_t marked : std::vector(victims)) {
      // These may have cleared their environments.
      for (const pid_t descendant : platform::descendants_of(marked)) victims.push_back(descendant);
    }
    for (const pid_t victim : victims) ::kill(victim, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return true;
}

}  // namespace meshci::executors
