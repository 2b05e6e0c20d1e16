#include "agent/output/spool_writer.h"

#include <unistd.h>

#include <cerrno>
#include <thread>

#include "common/logs/spool.h"
#include "common/platform/files.h"

namespace meshci::agent {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kBatchBytes = 256 << 10;
constexpr auto kFlushTimeout = 20s;
constexpr auto kSyncPause = 1s;
constexpr std::size_t kMostUnsyncedBytes = 8 << 20;

std::size_t output_bytes(const Event& event) {
  const auto* output = std::get_if<Output>(&event.fact);
  return output == nullptr ? 0 : output->lines.size();
}

std::size_t queued_size(const Event& event) { return sizeof event + output_bytes(event); }

bool may_be_dropped(const Event& event) {
  return event.kind() == EventKind::output || event.kind() == EventKind::sample || event.kind() == EventKind::busy;
}

// These tell of an end, or the driver is waiting for them.
bool is_urgent(const Event& event) {
  if (const auto* exited = std::get_if<ProcessExited>(&event.fact)) return !exited->status.ok();
  const EventKind kind = event.kind();
  return kind == EventKind::stopping || kind == EventKind::oom_kill || kind == EventKind::agent_failed ||
         kind == EventKind::answered || kind == EventKind::node_finished;
}

// It keeps records until they are synced. NFS may tell of a full disk only then, and has by then discarded them.
class SpoolFile {
 public:
  using Clock = std::chrono::steady_clock;

  explicit SpoolFile(platform::Descriptor file) : file_(std::move(file)) {}

  void add(Event& event) {
    event.number = ++number_;
    logs::append_record(records_, event);
    has_urgent_ = has_urgent_ || is_urgent(event);
  }

  // Returns false, with errno set, if it has to be called again.
  bool write(bool is_syncing) {
    if (!platform::write_at(file_, offset_ + static_cast<std::int64_t>(written_),
                            std::string_view(records_).substr(written_)))
      return false;
    written_ = records_.size();
    if (is_syncing && !has_urgent_ && written_ < kMostUnsyncedBytes && Clock::now() < sync_at_) return true;
    written_ = 0;
    if (is_syncing && ::fdatasync(file_.get()) != 0 && errno != EINVAL) return false;
    offset_ += std::ssize(records_);
    records_.clear();
    has_urgent_ = false;
    sync_at_ = Clock::now() + kSyncPause;
    return true;
  }

  // When `write` should be called, even if nothing is added.
  std::optional<Clock::time_point> due_at() const { return records_.empty() ? std::nullopt : std::optional(sync_at_); }

 private:
  platform::Descriptor file_;
  std::string records_;
  std::int64_t offset_ = 0;  // Of `records_` in the file.
  std::size_t written_ = 0;  // Of `records_`.
  std::int64_t number_ = 0;
  bool has_urgent_ = false;
  Clock::time_point sync_at_;
};

}  // namespace

SpoolWriter::SpoolWriter(platform::Descriptor file, std::size_t most_waiting_bytes)
    : most_waiting_bytes_(most_waiting_bytes) {
  std::thread([queue = queue_, file = std::move(file)]() mutable { write_forever(*queue, std::move(file)); }).detach();
}

SpoolWriter::~SpoolWriter() {
  const std::lock_guard lock(queue_->mutex);
  queue_->closed = true;
  queue_->changed.notify_all();
}

void SpoolWriter::start_syncing() {
  const std::lock_guard lock(queue_->mutex);
  queue_->is_syncing = true;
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
    const std::int64_t before = queue_->written_batches;
    if (queue_->changed.wait_for(lock, kFlushTimeout, [&] { return queue_->written_batches > before; })) continue;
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

void SpoolWriter::write_forever(Queue& queue, platform::Descriptor descriptor) {
  SpoolFile file(std::move(descriptor));
  std::unique_lock lock(queue.mutex);
  const auto is_wanted = [&] { return queue.closed || queue.has_work(); };
  while (true) {
    if (const auto due_at = file.due_at()) {
      queue.changed.wait_until(lock, *due_at, is_wanted);
    } else {
      queue.changed.wait(lock, is_wanted);
    }
    if (queue.closed) return;
    std::vector<Event> batch = std::exchange(queue.writing, true) ? std::vector<Event>() : take_batch(queue);
    const bool is_syncing = queue.is_syncing;

    lock.unlock();
    for (Event& event : batch) file.add(event);
    const int failure = file.write(is_syncing) ? 0 : errno;
    if (failure != 0) std::this_thread::sleep_for(100ms);  // The same write is tried again until there is room.
    lock.lock();

    queue.last_errno = failure;
    if (failure != 0) continue;
    ++queue.written_batches;
    queue.writing = false;
    queue.changed.notify_all();
  }
}

}  // namespace meshci::agent
