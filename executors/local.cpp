#include "executors/local.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "platform/lock.h"
#include "platform/process.h"
#include "platform/process_table.h"

namespace meshci::executors {
namespace {

platform::Path lock_of(const Allocation& allocation, int node) { return allocation.dir.of_node(node, ".lock"); }

}  // namespace

LocalExecutor::LocalExecutor(platform::Path agent_program) : agent_program_(std::move(agent_program)) {}

void LocalExecutor::submit(const Allocation& allocation) {
  Variables variables = platform::own_variables();
  variables[kAttemptKeyVariable] = allocation.key;
  for (int node = 0; node < allocation.nodes; ++node) {
    // The agent is handed its lock already held, as its standard input, so it never looks dead while it starts.
    const auto lock = platform::try_lock(lock_of(allocation, node));
    if (!lock) continue;
    const platform::Descriptor errors =
        platform::open_file(allocation.dir.agent_errors(node), O_WRONLY | O_CREAT | O_APPEND);
    children_.push_back(platform::spawn({.argv = {agent_program_, "exec", allocation.dir.path, "--node",
                                                  std::to_string(node), "--master-addr", "127.0.0.1"},
                                         .variables = variables,
                                         .directory = "/",
                                         .input = lock->get(),
                                         .errors = errors.get()}));
  }
}

std::vector<int> LocalExecutor::live_nodes(const Allocation& allocation) {
  std::erase_if(children_, [](pid_t child) { return ::waitpid(child, nullptr, WNOHANG) != 0; });
  std::vector<int> live;
  for (int node = 0; node < allocation.nodes; ++node) {
    if (platform::is_locked(lock_of(allocation, node))) live.push_back(node);
  }
  return live;
}

void LocalExecutor::kill(const Allocation& allocation) {
  // More than one pass, since a process can fork between being listed and being killed.
  constexpr int kPasses = 50;
  for (int pass = 0; pass < kPasses; ++pass) {
    std::vector<pid_t> victims = platform::processes_with_variable(kAttemptKeyVariable, allocation.key);
    if (victims.empty()) return;
    for (const pid_t marked : std::vector(victims)) {
      // These may have cleared their environments.
      for (const pid_t descendant : platform::descendants_of(marked)) victims.push_back(descendant);
    }
    for (const pid_t victim : victims) ::kill(victim, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

}  // namespace meshci::executors
