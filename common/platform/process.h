#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "common/core/event.h"
#include "common/core/recipe.h"
#include "common/platform/files.h"

namespace meshci::platform {

struct Command {
  std::vector<std::string> argv;       // The first is looked up on this process's PATH.
  std::optional<Variables> variables;  // This process's own if unset.
  Path directory;                      // This process's own if empty.
  // Descriptors to give the child; -1 is /dev/null. It inherits no others.
  int input = -1;
  int output = -1;
  int errors = -1;
};

// Starts the command in a session of its own, out of reach of the terminal's Ctrl-C, with every signal at its default.
pid_t spawn(const Command& command);

ExitStatus from_wait_status(int status);

struct Pipe {
  Descriptor read_end;  // Does not block.
  Descriptor write_end;
};
Pipe make_pipe();

// The standard output of a command that exited 0 in time. Nothing if it is missing, failed or had to be killed.
std::optional<std::string> output_of(const std::vector<std::string>& argv, std::chrono::milliseconds limit);

struct Captured {
  std::optional<ExitStatus> status;  // Empty if it could not be started, or had to be killed.
  std::string output;
  std::string errors;  // Its standard error, or else why there is no status.

  bool ok() const { return status && status->ok(); }
};
Captured capture(Command command, std::chrono::seconds limit);

Variables own_variables();

// process_table.cpp: Questions about the other processes of this machine, answered from /proc. Zombies are left out.

std::vector<pid_t> descendants_of(pid_t ancestor);

// Those that were started with `name=value` in their environment.
std::vector<pid_t> processes_with_variable(const std::string& name, const std::string& value);

}  // namespace meshci::platform
