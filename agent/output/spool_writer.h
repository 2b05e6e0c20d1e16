#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <string>

#include "agent/output/step_lines.h"
#include "common/core/event.h"
#include "common/platform/clock.h"
#include "common/platform/descriptor.h"

namespace meshci::agent {

// Numbers a node's events and writes them on its own thread, so that a slow, full or stuck file system never holds up
// the ranks' pipes. When too much is queued, the oldest output and samples are dropped, since the last lines say why a
// job failed. Step lines and all other events are kept.
class SpoolWriter {
 public:
  explicit SpoolWriter(platform::Descriptor file, std::size_t most_waiting_bytes = 64 << 20);
  SpoolWriter(const SpoolWriter&) = delete;
  SpoolWriter& operator=(const SpoolWriter&) = delete;
  ~SpoolWriter();

  // See Launch::step_words.
  void keep_lines_with(const std::vector<std::string>& words) { steps_ = StepLineFilter(words, kStepLines); }

  // For a spool that another machine reads. NFS keeps writes in the node's memory for half a minute, where the driver
  // cannot see them and a node that dies loses them.
  void start_syncing();

  void append(Fact fact);
  std::int64_t bytes_dropped() const { return bytes_dropped_; }

  // Waits until everything is written. Throws if writing makes no progress for too long.
  void flush();

 private:
  static constexpr StepLineLimits kStepLines = {.bytes = 32 << 20, .lines = 200'000, .non_finite_bytes = 256 << 10};

  // The thread may be stuck in a write for ever, so it shares this and is never joined.
  struct Queue {
    std::mutex mutex;
    std::condition_variable changed;
    std::deque<Event> retained;  // The old events that were kept when room had to be made.
    std::deque<Event> waiting;
    std::size_t waiting_bytes = 0;
    std::int64_t written_batches = 0;
    bool is_syncing = false;
    bool writing = false;
    bool closed = false;
    int last_errno = 0;

    bool has_work() const { return writing || !retained.empty() || !waiting.empty(); }
  };
  static std::vector<Event> take_batch(Queue& queue);
  static void write_forever(Queue& queue, platform::Descriptor descriptor);
  void make_room();

  std::shared_ptr<Queue> queue_ = std::make_shared<Queue>();
  // Events are timed by the steady clock from here, so setting the node's clock neither reorders them nor lengthens the
  // job.
  Time began_at_ = platform::now();
  std::chrono::steady_clock::time_point began_at_steady_ = std::chrono::steady_clock::now();
  std::size_t most_waiting_bytes_;
  StepLineFilter steps_ = StepLineFilter({}, kStepLines);
  std::int64_t bytes_dropped_ = 0;
};

}  // namespace meshci::agent
