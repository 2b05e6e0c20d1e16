#include "scheduler/driver/background_tasks.h"

#include <algorithm>
#include <cassert>

namespace meshci::driver {
namespace {

constexpr std::size_t kFileThreads = 3;

store::Store open_reader(const store::StateDir& state) {
  auto reader = store::Store::open(state.path, store::Access::read);
  if (!reader) throw EnvironmentError(state.path.string() + ": " + reader.error().message);
  return std::move(*reader);
}

}  // namespace

BackgroundTasks::~BackgroundTasks() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  changed_.notify_all();
  for (auto& [pool, thread] : threads_) thread.join();
}

void BackgroundTasks::start(Pool pool, const std::string& subject, Task task) {
  assert(!is_busy(subject));
  open_[subject] = {pool, Clock::now()};
  if (!has_threads_) {
    done_.push_back({.subject = subject, .completion = task(store_)});
    return;
  }
  while (threads_.count(pool) < (pool == kFilePool ? kFileThreads : 1))
    threads_.emplace(pool, [this, pool] { work(pool); });
  const std::lock_guard lock(mutex_);
  waiting_[pool].emplace_back(subject, std::move(task));
  changed_.notify_all();
}

bool BackgroundTasks::is_busy(Pool pool) const {
  return std::ranges::any_of(open_, [&](const auto& entry) { return entry.second.pool == pool; });
}

void BackgroundTasks::drain(std::chrono::milliseconds patience) {
  while (!open_.empty()) {
    const auto youngest =
        std::ranges::max_element(open_, {}, [](const auto& entry) { return entry.second.started_at; });
    std::unique_lock lock(mutex_);
    if (!changed_.wait_until(lock, youngest->second.started_at + patience, [&] { return !done_.empty(); })) return;
    const Done done = std::move(done_.front());
    done_.pop_front();
    lock.unlock();
    open_.erase(done.subject);
    if (done.completion) done.completion();
  }
}

void BackgroundTasks::work(Pool pool) {
  std::optional<store::Store> reader;
  std::unique_lock lock(mutex_);
  auto& waiting = waiting_[pool];
  while (true) {
    changed_.wait(lock, [&] { return closing_ || !waiting.empty(); });
    if (closing_) return;
    auto [subject, task] = std::move(waiting.front());
    waiting.pop_front();
    lock.unlock();
    Completion completion;
    try {
      if (!reader) reader.emplace(open_reader(store_.state()));
      completion = task(*reader);
    } catch (...) {
      completion = [thrown = std::current_exception()] { std::rethrow_exception(thrown); };
    }
    lock.lock();
    done_.push_back({std::move(subject), std::move(task), std::move(completion)});
    changed_.notify_all();
  }
}

}  // namespace meshci::driver
