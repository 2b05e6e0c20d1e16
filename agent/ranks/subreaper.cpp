#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "agent/ranks/node.h"
#include "common/platform/files.h"
#include "common/platform/process.h"

namespace meshci::agent {
namespace {

// This takes several passes, since a process can fork between being listed and being killed. They are limited, since a
// process that is stuck in a driver never dies.
void kill_descendants() {
  constexpr int kPasses = 100;
  for (int pass = 0; pass < kPasses && ::waitpid(-1, nullptr, WNOHANG) >= 0; ++pass) {
    for (const pid_t pid : platform::descendants_of(::getpid())) ::kill(pid, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

}  // namespace

void fork_under_subreaper() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGUSR2}) sigaddset(&signals, signal);
  // The signals stay blocked in the child, which reads them from its SignalQueue.
  ::sigprocmask(SIG_BLOCK, &signals, nullptr);
  if (::prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) platform::throw_errno("become a subreaper");
  const pid_t child = ::fork();
  if (child < 0) platform::throw_errno("fork");
  if (child == 0) return;

  int status = 0;
  while (::waitpid(child, &status, WNOHANG) == 0) {
    if (const int signal = ::sigwaitinfo(&signals, nullptr); signal > 0 && signal != SIGCHLD) ::kill(child, signal);
  }
  if (WIFEXITED(status)) ::_exit(WEXITSTATUS(status));
  kill_descendants();
  ::kill(::getpid(), WTERMSIG(status));
  ::_exit(1);
}

}  // namespace meshci::agent
