#include "agent/ranks/control_files.h"

#include <fcntl.h>

#include "common/core/json.h"
#include "common/platform/files.h"
#include "common/platform/stop_file.h"

namespace meshci::agent {
namespace {

using namespace std::chrono_literals;

constexpr auto kControlPause = 100ms;
constexpr int kPassesPerInquiryRead = 5;
// The destructor waits this long for the stop file to be written, since other nodes depend on it.
constexpr auto kWriteTimeout = 20s;

std::optional<Inquiry> read_inquiry(const AttemptDir& dir) {
  // NFS remembers for up to a minute that a file is absent, unless its folder is opened.
  const platform::Descriptor folder(::open(dir.path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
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

  void read(const AttemptDir& dir, bool with_inquiry) {
    const auto asked = with_inquiry ? read_inquiry(dir) : std::nullopt;
    const auto ordered = platform::read_stop(dir);
    const std::lock_guard lock(mutex);
    stop = ordered;
    if (asked && std::exchange(last_inquiry, asked->id) != asked->id) inquiry = asked;
  }

  void serve(const AttemptDir& dir, const std::stop_token& ended) {
    std::int64_t pass = 0;
    do {
      write(dir);
      read(dir, pass++ % kPassesPerInquiryRead == 0);
    } while (pause_for(kControlPause, ended));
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
}

}  // namespace meshci::agent
