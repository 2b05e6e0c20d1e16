#include "agent/output/spool_writer.h"

#include <cerrno>
#include <thread>

#include "common/logs/spool.h"
#include "common/platform/files.h"

namespace meshci::agent {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kBatchBytes = 256 << 10;
constexpr auto kFlushTimeout = 20s;

std::size_t output_bytes(const Event& event) {
  const auto* output = std::get_if<Output>(&event.fact);
  return output == nullptr ? 0 : output->lines.size();
}

std::size_t queued_size(const Event& event) { return sizeof event + output_bytes(event); }

bool may_be_dropped(const Event& event) {
  return event.kind() == EventKind::output || event.kind() == EventKind::sample || event.kind() == EventKind::busy;
}

}  // namespace

SpoolWriter::SpoolWriter(platform::Descriptor file, std::size_t most_waiting_bytes)
    : most_waiting_bytes_(most_waiting_bytes) {
  std::thread([queue = queue_, file = std::move(file)] { write_forever(*queue, file); }).detach();
}

SpoolWriter::~SpoolWriter() {
  const std::lock_guard lock(queue_->mutex);
  queue_->closed = true;
  queue_->changed.notify_all();
}

void SpoolWriter::append(Fact fact) {
  const auto age = std::chrono::floor<Time::duration>(std::chrono::steady_clock::now() - began_at_steady_);
  Event event{.time = began_at_ + age, .fact = std::move(fact)};
  const std::lock_guard lock(queue_->mutex);
  if (may_be_dropped(event)) make_room();
  queue_->waiting_bytes += queued_size(event);
  queue_->waiting.push_back(std::move(event));
  queue_->changed.notify_all();
}

void SpoolWriter::make_room() {
  while (queue_->waiting_bytes > most_waiting_bytes_) {
    Event oldest = std::move(queue_->waiting.front());
    queue_->waiting.pop_front();
    queue_->waiting_bytes -= queued_size(oldest);
    if (auto* output = std::get_if<Output>(&oldest.fact)) {
      bytes_dropped_ += std::ssize(output->lines);
      output->lines = steps_.keep(output->lines);
      bytes_dropped_ -= std::ssize(output->lines);
    }
    if (!may_be_dropped(oldest) || output_bytes(oldest) > 0) queue_->retained.push_back(std::move(oldest));
  }
}

void SpoolWriter::flush() {
  std::unique_lock lock(queue_->mutex);
  while (queue_->has_work()) {
    const std::int64_t before = queue_->written_bytes;
    if (queue_->changed.wait_for(lock, kFlushTimeout, [&] { return queue_->written_bytes > before; })) continue;
    errno = queue_->last_errno != 0 ? queue_->last_errno : ETIMEDOUT;
    platform::throw_errno("write the spool");
  }
}

std::vector<Event> SpoolWriter::take_batch(Queue& queue) {
  std::vector<Event> batch;
  std::deque<Event>& oldest = queue.retained.empty() ? queue.waiting : queue.retained;
  std::size_t bytes = 0;
  for (; bytes < kBatchBytes && !oldest.empty(); oldest.pop_front()) {
    bytes += queued_size(oldest.front());
    batch.push_back(std::move(oldest.front()));
  }
  if (&oldest == &queue.waiting) queue.waiting_bytes -= bytes;
  return batch;
}

void SpoolWriter::write_forever(Queue& queue, const platform::Descriptor& file) {
  std::string records;
  std::int64_t number = 0;
  std::unique_lock lock(queue.mutex);
  while (true) {
    queue.changed.wait(lock, [&] { return queue.closed || queue.has_work(); });
    if (queue.closed) return;
    std::vector<Event> batch = std::exchange(queue.writing, true) ? std::vector<Event>() : take_batch(queue);
    const std::int64_t offset = queue.written_bytes;

    lock.unlock();
    for (Event& event : batch) {
      event.number = ++number;
      logs::append_record(records, event);
    }
    const int failure = platform::write_at(file, offset, records) ? 0 : errno;
    if (failure != 0) std::this_thread::sleep_for(100ms);  // The same write is tried again until there is room.
    lock.lock();

    queue.last_errno = failure;
    if (failure != 0) continue;
    queue.written_bytes += std::ssize(records);
    records.clear();
    queue.writing = false;
    queue.changed.notify_all();
  }
}

}  // namespace meshci::agent
