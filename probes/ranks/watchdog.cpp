#include "probes/ranks/watchdog.h"

#include <cassert>
#include <condition_variable>
#include <utility>

namespace meshci::probes {
namespace {

constexpr std::chrono::milliseconds kRound{50};

}  // namespace

Watchdog::Watchdog(Timeout timeout, FailureCheck known_failure, GiveUp give_up)
    : timeout_(std::move(timeout)),
      known_failure_(std::move(known_failure)),
      give_up_(std::move(give_up)),
      thread_([this](const std::stop_token& stop) { watch_loop(stop); }) {}

Watchdog::Watch::Watch(Watchdog& watchdog, const char* awaited) : owner(watchdog) {
  const std::lock_guard lock(owner.mutex_);
  assert(!owner.deadline_);
  owner.awaited_ = awaited;
  owner.deadline_.emplace(owner.timeout_());
}

Watchdog::Watch::~Watch() {
  const std::lock_guard lock(owner.mutex_);
  owner.deadline_.reset();
}

// The lock is held while `known_failure_` runs, so what the watched thread changes between calls needs no lock of its
// own.
void Watchdog::watch_loop(const std::stop_token& stop) {
  std::condition_variable_any wake;
  std::unique_lock lock(mutex_);
  while (!wake.wait_for(lock, stop, kRound, [&] { return stop.stop_requested(); })) {
    if (!deadline_) continue;
    if (const auto why = known_failure_(awaited_)) return give_up_(*why);
    if (deadline_->passed()) return give_up_(deadline_->timed_out(awaited_).what());
  }
}

}  // namespace meshci::probes
