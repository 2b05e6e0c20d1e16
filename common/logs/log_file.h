#pragma once

// An attempt's log is a run of zstd frames, so `zstdcat` reads it, and each frame can be read alone. The store holds
// the list of frames. Bytes past the last one listed belong to a write that was never committed, and are overwritten.

#include <string>

#include "common/core/log_frame.h"
#include "common/logs/lines.h"
#include "common/platform/files.h"

namespace meshci::logs {

class FrameBuilder {
 public:
  // `previous` is the last frame of the log so far, or a default one.
  explicit FrameBuilder(const LogFrame& previous);

  // Returns the number that the line gets.
  std::int64_t add(const Line& line);
  bool empty() const { return frame_.lines == 0; }

  // Returns once the frame is on the disk.
  LogFrame write_to(const platform::Path& log);

 private:
  LogFrame frame_;
  std::string text_;
};

void read_frame(const platform::Path& log, const LogFrame& frame, const LineVisitor& visit);

}  // namespace meshci::logs
