#include "scheduler/driver/background_tasks.h"

#include <algorithm>
#include <cassert>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <optional>
#include <set>

#include "common/platform/hung_folder.h"

namespace meshci::driver {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kFileThreads = 3;
constexpr auto kPingPause = 1s;
// It is longer than the deadline of an engine's command. A ping can miss a file system that hangs only in part.
constexpr auto kLongestExit = 90s;

store::Store open_reader(const store::StateDir& state) {
  auto reader = store::Store::open(state.path, store::Access::read);
  if (!reader) throw EnvironmentError(state.path.string() + ": " + reader.error().message);
  return std::move(*reader);
}

}  // namespace

// What the threads share with the driver's. One that is left behind keeps it alive.
struct BackgroundTasks::Queues {
  struct Queue {
    std::deque<std::pair<std::string, Task>> waiting;
    int running = 0;
    Clock::time_point began_at;  // Of the latest task.

    bool is_idle() const { return running == 0 && waiting.empty(); }
  };
  // The task comes back too, so that the driver's thread is the last to let go of what it captured.
  struct Done {
    std::string subject;  // Empty for a ping.
    Task task;
    Completion completion;
  };

  std::mutex mutex;
  std::condition_variable changed;
  std::map<Pool, Queue> by_pool;
  std::deque<Done> done;
  bool is_closed = false;

  void work(const Pool& pool, const store::StateDir& state) {
    std::optional<store::Store> reader;
    std::unique_lock lock(mutex);
    Queue& queue = by_pool[pool];
    while (true) {
      changed.wait(lock, [&] { return is_closed || !queue.waiting.empty(); });
      if (is_closed) return;
      auto [subject, task] = std::move(queue.waiting.front());
      queue.waiting.pop_front();
      ++queue.running;
      queue.began_at = Clock::now();
      lock.unlock();
      Completion completion;
      try {
        if (!reader) reader.emplace(open_reader(state));
        completion = task(*reader);
      } catch (...) {
        completion = [thrown = std::current_exception()] { std::rethrow_exception(thrown); };
      }
      lock.lock();
      --queue.running;
      if (!subject.empty()) done.push_back({std::move(subject), std::move(task), std::move(completion)});
      changed.notify_all();
    }
  }
};

BackgroundTasks::BackgroundTasks(const store::Store& store, bool has_threads)
    : store_(store), has_threads_(has_threads), queues_(std::make_shared<Queues>()) {}

BackgroundTasks::~BackgroundTasks() {
  std::unique_lock lock(queues_->mutex);
  for (auto& [pool, queue] : queues_->by_pool) {
    if (pool.use != Pool::Use::orders) queue.waiting.clear();
  }
  Hangs hangs;
  const auto is_settled = [&] {
    return std::ranges::all_of(queues_->by_pool, [&](const auto& entry) {
      return entry.second.is_idle() || hangs.contains(entry.first.work_dir);
    });
  };
  for (const auto deadline = Clock::now() + kLongestExit;
       !queues_->changed.wait_for(lock, 100ms, is_settled) && Clock::now() < deadline; lock.lock()) {
    lock.unlock();
    hangs = find_hangs();
  }
  queues_->is_closed = true;
  queues_->changed.notify_all();
  for (auto& [pool, thread] : threads_) {
    if (queues_->by_pool[pool].running > 0) thread.detach();
  }
  lock.unlock();
  for (auto& [pool, thread] : threads_) {
    if (thread.joinable()) thread.join();
  }
}

void BackgroundTasks::start(const Pool& pool, const std::string& subject, Task task) {
  assert(!subject.empty() && !is_busy(subject));
  open_[subject] = {pool, Clock::now()};
  if (has_threads_) return enqueue(pool, subject, std::move(task));
  queues_->done.push_back({.subject = subject, .completion = task(store_)});
}

void BackgroundTasks::enqueue(const Pool& pool, const std::string& subject, Task task) {
  while (threads_.count(pool) < (pool.use == Pool::Use::files ? kFileThreads : 1))
    threads_.emplace(pool, [queues = queues_, pool, state = store_.state()] { queues->work(pool, state); });
  const std::lock_guard lock(queues_->mutex);
  queues_->by_pool[pool].waiting.emplace_back(subject, std::move(task));
  queues_->changed.notify_all();
}

bool BackgroundTasks::is_busy(const Pool& pool) const {
  return std::ranges::any_of(open_, [&](const auto& entry) { return entry.second.pool == pool; });
}

void BackgroundTasks::drain(std::chrono::milliseconds patience) {
  while (!open_.empty()) {
    const auto youngest =
        std::ranges::max_element(open_, {}, [](const auto& entry) { return entry.second.started_at; });
    std::unique_lock lock(queues_->mutex);
    if (!queues_->changed.wait_until(lock, youngest->second.started_at + patience,
                                     [&] { return !queues_->done.empty(); }))
      return;
    const Queues::Done done = std::move(queues_->done.front());
    queues_->done.pop_front();
    lock.unlock();
    open_.erase(done.subject);
    if (done.completion) done.completion();
  }
}

BackgroundTasks::Hangs BackgroundTasks::find_hangs() {
  Hangs hangs;
  std::set<Pool> to_ping;
  std::unique_lock lock(queues_->mutex);
  const auto now = Clock::now();
  for (const auto& [pool, queue] : queues_->by_pool) {
    const auto age = std::chrono::floor<std::chrono::seconds>(now - queue.began_at);
    if (pool.work_dir.empty() || queue.running == 0 || age < kPingPause) continue;
    if (pool.use != Pool::Use::orders) to_ping.insert({pool.work_dir, Pool::Use::orders});
    if (pool.use == Pool::Use::orders && age >= platform::kHungAfter) hangs[pool.work_dir] = age;
  }
  std::erase_if(to_ping, [&](const Pool& pool) {
    const Queues::Queue& orders = queues_->by_pool[pool];
    return !orders.is_idle() || now < orders.began_at + kPingPause;
  });
  lock.unlock();
  for (const Pool& pool : to_ping) {
    enqueue(pool, "", [folder = pool.work_dir](const store::Store& /*reader*/) {
      platform::ping_folder(folder);
      return Completion();
    });
  }
  return hangs;
}

}  // namespace meshci::driver
