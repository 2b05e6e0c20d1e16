#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/diagnosis.h"

namespace meshci::triage {

// The text without the prefixes that srun, torchrun and PyTorch put before it, or the margin of an exception group.
std::string_view without_prefixes(std::string_view text);

struct Frame {
  std::string place;  // "train.py:50 in main"
  Evidence line;
};

struct Exception {
  std::string text;            // "KeyError: 'labels'"
  std::optional<Frame> frame;  // The innermost of the user's own code, or else the innermost.
  bool chained = false;        // It was raised while the one before it was being handled.
  bool in_thread = false;      // It ended a thread, which need not end the process.
  bool ignored = false;        // Python reported it and went on.
};

// Puts the Python tracebacks of one process back together, a line at a time.
class TracebackReader {
 public:
  enum class Kind { outside, inside, exception };

  Kind add(std::int64_t number, std::string_view text);

  // After add() has returned Kind::exception.
  const Exception& exception() const { return finished_; }

 private:
  void add_frame(std::int64_t number, std::string_view body);

  bool open_ = false;
  std::size_t column_ = 0;  // Where "Traceback" began, behind a logger's prefix.
  bool frame_is_own_ = false;
  Exception current_;
  Exception finished_;
};

}  // namespace meshci::triage
