#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace meshci {

// What one pruning of old files removed, or would have removed.
struct Pruned {
  // The pipelines whose files, and whose logs, were removed.
  std::vector<std::int64_t> files;
  std::vector<std::int64_t> logs;
  std::int64_t bytes = 0;
  std::vector<std::string> left;  // What could not be removed. The next pruning tries again.
};

}  // namespace meshci
