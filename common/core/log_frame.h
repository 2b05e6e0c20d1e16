#pragma once

#include <cstdint>

namespace meshci {

// Where one piece of an attempt's compressed log lies in its file, and which lines it holds.
struct LogFrame {
  std::int64_t offset = 0;
  std::int64_t size = 0;
  std::int64_t first_line = 1;
  std::int64_t lines = 0;

  std::int64_t end_line() const { return first_line + lines; }
};

}  // namespace meshci
