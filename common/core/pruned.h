#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace meshci {

// What one clearing of old files removed, or would have.
struct Pruned {
  // The pipelines that lost each.
  std::vector<std::int64_t> files;
  std::vector<std::int64_t> logs;
  std::int64_t bytes = 0;
  std::vector<std::string> left;  // What could not be removed. The next clearing tries again.
};

}  // namespace meshci
