#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "agent/output/step_lines.h"

namespace meshci::agent {

struct OutputLimits {
  std::size_t line_bytes = 1 << 20;  // A longer line is broken.
  std::int64_t head_bytes = 512 << 20;
  std::int64_t head_lines = 5'000'000;
  std::size_t tail_bytes = 1 << 20;
};

// Cuts what one process prints into chunks of whole lines, so that no line is ever torn by another rank's. Of a
// process that prints without end, it keeps the head and the tail, and the step lines between them.
class OutputStream {
 public:
  OutputStream() = default;
  explicit OutputStream(OutputLimits limits, StepLineFilter steps = {}) : limits_(limits), steps_(std::move(steps)) {}

  // Returns the lines that these bytes complete. Past the head, it returns only step lines that drop out of the tail.
  std::string add(std::string_view bytes);

  // Turns text that was ended only by carriage returns into a line. Otherwise a progress bar would not be seen until it
  // is done.
  std::string take_redrawn();

  // Returns the chunks that were held back: the tail, and a last line that has no newline.
  std::vector<std::string> finish();

  bool is_past_head() const { return bytes_passed_ >= limits_.head_bytes || lines_passed_ >= limits_.head_lines; }
  std::int64_t bytes_dropped() const { return bytes_dropped_; }

 private:
  std::string keep_as_tail(std::string lines);

  OutputLimits limits_;
  StepLineFilter steps_;
  std::string partial_;
  std::int64_t bytes_passed_ = 0;
  std::int64_t lines_passed_ = 0;
  std::deque<std::string> tail_;
  std::size_t tail_size_ = 0;
  std::int64_t bytes_dropped_ = 0;
};

}  // namespace meshci::agent
