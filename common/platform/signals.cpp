#include "common/platform/signals.h"

#include <poll.h>
#include <sys/signalfd.h>

#include <csignal>

#include "common/platform/files.h"

namespace meshci::platform {

SignalQueue::SignalQueue(std::initializer_list<int> signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
  queue_ = Descriptor(::signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC));
  if (!queue_) throw_errno("listen for signals");
}

std::vector<int> SignalQueue::take(std::chrono::milliseconds limit) const {
  pollfd wanted{.fd = queue_.get(), .events = POLLIN};
  ::poll(&wanted, 1, static_cast<int>(limit.count()));
  std::vector<int> signals;
  for (signalfd_siginfo info{}; ::read(queue_.get(), &info, sizeof info) == sizeof info;) {
    signals.push_back(static_cast<int>(info.ssi_signo));
  }
  return signals;
}

}  // namespace meshci::platform
