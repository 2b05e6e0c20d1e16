#pragma once

#include <cstdint>

namespace meshci::agent {

// Follows the kernel's count of out-of-memory kills, which covers the machine's own limit and every cgroup's.
class OomCounter {
 public:
  OomCounter();

  // Returns whether the count has risen since the last call.
  bool rose();

 private:
  std::int64_t count_;
};

}  // namespace meshci::agent
