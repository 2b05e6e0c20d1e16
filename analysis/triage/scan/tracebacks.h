#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "analysis/triage/scan/prefixes.h"
#include "common/core/diagnosis.h"

namespace meshci::triage {

// Returns whether a Python file belongs to a library and not to the user.
bool is_library(std::string_view file);

struct Frame {
  std::string file;  // The file's name, without its folders.
  int line = 0;
  std::string function;
  bool is_own = false;  // It is not a library's.
  Evidence evidence;
  std::string source;

  // "train.py:50 in main"
  std::string place() const;
};

struct SourceLine {
  std::string path;
  int line = 0;
};

struct Exception {
  // How it follows from the exception before it.
  enum class Link { none, while_handling, caused };

  std::string text;            // "KeyError: 'labels'"
  std::optional<Frame> frame;  // The innermost of the user's own code, or else the innermost.
  std::string frames;          // The innermost frames, a line each: "/env/torch/serialization.py in load".
  std::string source;          // The innermost frame's line of source.
  std::optional<int> worker_rank;
  Link link = Link::none;
  std::optional<SourceLine> top;  // Its outermost frame, if that is the top of the program.
  bool uncaught = false;          // Its traceback starts at the top of the program, so nothing handled it.
  bool in_thread = false;         // It ended a thread, which need not end the process.
  bool is_native = false;         // It is a C++ exception that nothing caught.
  bool ignored = false;           // Python reported it and went on, or it was logged as a warning.
};

// Reassembles the Python tracebacks of one process, a line at a time. If ranks have no prefix it gets the interleaved
// lines of several processes, so it never assumes that one line continues another.
class TracebackReader {
 public:
  enum class Kind {
    outside,
    inside,
    exception,
    continuation,  // It may be more of the last exception's message.
    crash_frame,   // A frame that faulthandler printed, innermost first.
  };

  // `text` is the whole line, and `line` the same with its prefixes read.
  Kind add(std::int64_t number, std::string_view text, const Unprefixed& line);

  // This is valid after add() has returned Kind::exception.
  const Exception& exception() const { return finished_; }
  // Returns the frame of a traceback whose exception has not been printed yet.
  std::optional<Frame> unfinished() const { return open_for_ > 0 && !current_.ignored ? current_.frame : std::nullopt; }
  // This is valid after add() has returned Kind::crash_frame.
  const Frame& crash_frame() const { return crash_frame_; }

 private:
  bool add_preamble(std::string_view body);
  std::optional<Kind> add_frame(std::int64_t number, std::string_view body);
  std::optional<std::string_view> exception_in(std::string_view body) const;
  Kind finish(Exception exception, const Unprefixed& line);
  Kind after_exception(const Unprefixed& line);

  int open_for_ = 0;        // How many more unrelated lines may come before the traceback is abandoned.
  std::size_t column_ = 0;  // Where "Traceback" began, behind a prefix that has no known form.
  bool awaits_source_ = false;
  bool after_record_ = false;  // The last line was a logger's error.
  bool was_logged_ = false;

  Exception current_;
  Exception finished_;
  Frame crash_frame_;
  int continuations_left_ = 0;
  int stamps_ = 0;  // The number of timestamps on the last exception's line.
};

}  // namespace meshci::triage
