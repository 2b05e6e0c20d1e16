#pragma once

#include <sys/types.h>

#include <chrono>
#include <stop_token>
#include <string>
#include <vector>

#include "common/core/event.h"
#include "common/platform/process.h"

namespace meshci::agent {

struct ToolResult {
  enum class Kind { missing, hung, ended };
  Kind kind = Kind::missing;
  ExitStatus status;
  std::string output;  // Standard output and error together.

  bool ok() const { return kind == Kind::ended && status.ok(); }
  std::string first_line() const;
};

// Runs a program that may hang where not even SIGKILL reaches it, as nvidia-smi does on a broken GPU. While such a call
// lives no other is started, so they do not pile up.
class Tool {
 public:
  ToolResult run(const std::vector<std::string>& argv, std::chrono::milliseconds limit,
                 const std::stop_token& stop = {});
  ToolResult run_command(platform::Command command, std::chrono::milliseconds limit, const std::stop_token& stop);

 private:
  bool reap(ExitStatus& status);

  pid_t pid_ = 0;
};

// Whether a process is one that a Tool runs, or comes from one, and so is no part of the job.
bool is_tool(pid_t pid);

}  // namespace meshci::agent
