#pragma once

#include <sys/types.h>

#include <chrono>
#include <stop_token>
#include <string>

#include "common/core/event.h"
#include "common/platform/process.h"

namespace meshci::agent {

struct ToolResult {
  enum class Kind { missing, hung, ended };
  Kind kind = Kind::missing;
  ExitStatus status;
  std::string output;  // Standard output and error are mixed in it.

  bool ok() const { return kind == Kind::ended && status.ok(); }
  std::string first_line() const;
};

// Runs a program that may hang beyond the reach of SIGKILL, as nvidia-smi does on a broken GPU. While a hung call is
// still alive no other is started, so hung calls do not pile up.
class Tool {
 public:
  ToolResult run(platform::Command command, std::chrono::milliseconds limit, const std::stop_token& stop = {});

 private:
  bool reap(ExitStatus& status);

  pid_t pid_ = 0;
};

// Returns whether a process was started by a Tool, directly or not, and so is not part of the job.
bool is_tool(pid_t pid);

}  // namespace meshci::agent
