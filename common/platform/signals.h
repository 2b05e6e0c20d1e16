#pragma once

#include <chrono>
#include <initializer_list>
#include <vector>

#include "common/platform/descriptor.h"

namespace meshci::platform {

// Turns signals into something to read, for the rest of the process's life. Make it before starting any thread.
class SignalQueue {
 public:
  explicit SignalQueue(std::initializer_list<int> signals);

  // The signals that have arrived, after waiting at most `limit` for the first.
  std::vector<int> take(std::chrono::milliseconds limit = {}) const;

  // Readable when take() has something.
  int descriptor() const { return queue_.get(); }

 private:
  Descriptor queue_;
};

}  // namespace meshci::platform
