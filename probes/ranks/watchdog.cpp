#include "probes/ranks/watchdog.h"

#include <cassert>
#include <utility>

namespace meshci::probes {
namespace {

constexpr std::chrono::milliseconds kRound{50};

}  // namespace

Watchdog::Watchdog(std::chrono::milliseconds timeout, Trouble trouble, GiveUp give_up)
    : timeout_(timeout), trouble_(std::move(trouble)), give_up_(std::move(give_up)), thread_([this] { patrol(); }) {}

Watchdog::~Watchdog() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

Watchdog::Watch::Watch(Watchdog& watchdog, const char* awaited) : owner(watchdog) {
  const std::lock_guard lock(owner.mutex_);
  assert(!owner.deadline_);
  owner.awaited_ = awaited;
  owner.deadline_.emplace(owner.timeout_);
}

Watchdog::Watch::~Watch() {
  const std::lock_guard lock(owner.mutex_);
  owner.deadline_.reset();
}

// The lock is held while `trouble_` runs, so what the watched thread changes between calls needs no lock of its own.
void Watchdog::patrol() {
  std::unique_lock lock(mutex_);
  while (!wake_.wait_for(lock, kRound, [this] { return stopping_; })) {
    if (!deadline_) continue;
    if (const auto why = trouble_(awaited_)) return give_up_(*why);
    if (deadline_->passed()) return give_up_(deadline_->timed_out(awaited_).what());
  }
}

}  // namespace meshci::probes
