#pragma once

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "core/event.h"
#include "platform/descriptor.h"

namespace meshci::agent {

// Numbers a node's events and writes them from a thread of its own, so that a full or stuck file system does not hold
// up the ranks' pipes. While it is stuck, output is dropped and counted; the other events are small and all kept.
class SpoolWriter {
 public:
  explicit SpoolWriter(platform::Descriptor file);
  SpoolWriter(const SpoolWriter&) = delete;
  SpoolWriter& operator=(const SpoolWriter&) = delete;
  ~SpoolWriter();

  void append(Fact fact);
  std::int64_t bytes_dropped() const { return bytes_dropped_; }

  // Waits until all is written. Throws if that takes too long.
  void flush();

 private:
  // The thread may be stuck in a write for ever, so it shares this and is never joined.
  struct Queue {
    std::mutex mutex;
    std::condition_variable changed;
    std::string waiting;
    bool writing = false;
    bool closed = false;
    int last_errno = 0;
  };
  static void write_forever(Queue& queue, const platform::Descriptor& file);

  std::shared_ptr<Queue> queue_ = std::make_shared<Queue>();
  std::int64_t next_number_ = 1;
  std::int64_t bytes_dropped_ = 0;
  bool stuck_ = false;
};

}  // namespace meshci::agent
