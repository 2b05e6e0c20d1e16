#include "agent/ranks/control_files.h"

#include <algorithm>
#include <condition_variable>

#include "common/core/json.h"
#include "common/platform/files.h"
#include "common/platform/stop_file.h"

namespace meshci::agent {
namespace {

using namespace std::chrono_literals;

// The pause between two looks is a tenth of the job's age, within these limits. So a short job stops at once, and a
// long one asks little of a shared file system.
constexpr std::chrono::milliseconds kShortestControlPause = 100ms;
constexpr std::chrono::milliseconds kLongestControlPause = 1s;
// The destructor waits this long for the stop file to be written, since other nodes depend on it.
constexpr auto kWriteTimeout = 20s;

std::optional<Inquiry> read_inquiry(const AttemptDir& dir) {
  const auto text = platform::read_input(dir.inquiry(), 4096);
  try {
    return text ? std::optional(decode<Inquiry>(*text)) : std::nullopt;
  } catch (const EnvironmentError&) {
    return std::nullopt;
  }
}

}  // namespace

struct ControlFiles::Shared {
  std::mutex mutex;
  std::condition_variable_any changed;
  std::vector<StopReason> to_write;
  std::optional<StopReason> stop;
  std::optional<Inquiry> inquiry;
  std::int64_t last_inquiry = 0;

  void write(const AttemptDir& dir) {
    std::unique_lock lock(mutex);
    const std::vector<StopReason> reasons = std::exchange(to_write, {});
    lock.unlock();
    for (const StopReason reason : reasons) platform::order_stop(dir, reason);
  }

  void read(const AttemptDir& dir) {
    const auto ordered = platform::read_stop(dir);  // This comes first, since it revalidates the folder.
    const auto asked = read_inquiry(dir);
    const std::lock_guard lock(mutex);
    stop = ordered;
    if (asked && std::exchange(last_inquiry, asked->id) != asked->id) inquiry = asked;
  }

  void serve(const AttemptDir& dir, const std::stop_token& ended) {
    const auto began = std::chrono::steady_clock::now();
    while (!ended.stop_requested()) {
      write(dir);
      read(dir);
      const auto age = std::chrono::floor<std::chrono::milliseconds>(std::chrono::steady_clock::now() - began);
      std::unique_lock lock(mutex);
      changed.wait_for(lock, ended, std::clamp(age / 10, kShortestControlPause, kLongestControlPause),
                       [&] { return !to_write.empty(); });
    }
    write(dir);
  }
};

ControlFiles::ControlFiles(const AttemptDir& dir)
    : shared_(std::make_shared<Shared>()),
      thread_([shared = shared_, dir](const std::stop_token& ended) { shared->serve(dir, ended); }, kWriteTimeout) {}

std::optional<StopReason> ControlFiles::stop() const {
  const std::lock_guard lock(shared_->mutex);
  return shared_->stop;
}

std::optional<Inquiry> ControlFiles::take_inquiry() {
  const std::lock_guard lock(shared_->mutex);
  return std::exchange(shared_->inquiry, std::nullopt);
}

void ControlFiles::order_stop(StopReason reason) {
  const std::lock_guard lock(shared_->mutex);
  shared_->to_write.push_back(reason);
  shared_->changed.notify_all();
}

}  // namespace meshci::agent
