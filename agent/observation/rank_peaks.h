#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "agent/observation/last_lines.h"
#include "common/core/observations.h"
#include "common/platform/files.h"

namespace meshci::agent {

// Follows the file to which gpu_memory.py, in each process of the node, appends the peaks of PyTorch's allocator.
class RankPeaks {
 public:
  RankPeaks(platform::Path file, NodeRanks ranks) : file_(std::move(file)), ranks_(ranks) {}

  // Returns the peaks that have risen since the last call.
  std::vector<RankPeak> take_risen();

 private:
  platform::Path file_;
  NodeRanks ranks_;
  std::int64_t offset_ = 0;
  std::map<std::optional<int>, std::int64_t> bytes_;
};

}  // namespace meshci::agent
