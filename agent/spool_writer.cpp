#include "agent/spool_writer.h"

#include <cerrno>

#include "logs/spool.h"
#include "platform/clock.h"

namespace meshci::agent {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMaxWaitingBytes = 4 << 20;
// A disk that is merely slower than a burst of output must lose nothing, so the first wait for room is generous.
constexpr auto kStuckAfter = 2s;
constexpr auto kFlushPatience = 20s;

}  // namespace

SpoolWriter::SpoolWriter(platform::Descriptor file) {
  std::thread([queue = queue_, file = std::move(file)] { write_forever(*queue, file); }).detach();
}

SpoolWriter::~SpoolWriter() {
  const std::lock_guard lock(queue_->mutex);
  queue_->closed = true;
  queue_->changed.notify_all();
}

void SpoolWriter::append(Fact fact) {
  const Event event{.number = next_number_, .time = platform::now(), .fact = std::move(fact)};
  const std::string record = logs::encode_record(event);
  std::unique_lock lock(queue_->mutex);
  if (const auto* output = std::get_if<Output>(&event.fact)) {
    const auto has_room = [&] { return queue_->waiting.size() < kMaxWaitingBytes; };
    stuck_ = stuck_ ? !has_room() : !queue_->changed.wait_for(lock, kStuckAfter, has_room);
    if (stuck_) {
      bytes_dropped_ += std::ssize(output->lines);
      return;
    }
  }
  ++next_number_;
  queue_->waiting += record;
  queue_->changed.notify_all();
}

void SpoolWriter::flush() {
  std::unique_lock lock(queue_->mutex);
  if (queue_->changed.wait_for(lock, kFlushPatience, [&] { return queue_->waiting.empty() && !queue_->writing; })) {
    return;
  }
  errno = queue_->last_errno != 0 ? queue_->last_errno : ETIMEDOUT;
  platform::throw_errno("write the spool");
}

void SpoolWriter::write_forever(Queue& queue, const platform::Descriptor& file) {
  std::string batch;
  std::int64_t offset = 0;
  std::unique_lock lock(queue.mutex);
  while (true) {
    queue.changed.wait(lock, [&] { return queue.closed || queue.writing || !queue.waiting.empty(); });
    if (queue.closed) return;
    if (!std::exchange(queue.writing, true)) batch.swap(queue.waiting);
    queue.changed.notify_all();

    lock.unlock();
    const int failure = platform::write_at(file, offset, batch) ? 0 : errno;
    if (failure != 0) std::this_thread::sleep_for(100ms);  // The same bytes go to the same place once there is room.
    lock.lock();

    queue.last_errno = failure;
    if (failure != 0) continue;
    offset += std::ssize(batch);
    batch.clear();
    queue.writing = false;
    queue.changed.notify_all();
  }
}

}  // namespace meshci::agent
