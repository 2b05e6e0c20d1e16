#pragma once

// The job's processes on this node, as /proc shows them.

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/core/recipe.h"

namespace meshci::agent {

struct Process {
  pid_t pid = 0;
  pid_t parent = 0;
  std::string name;
  char state = 'R';
  double cpu_s = 0;  // This includes the children that it has waited for.
  double resident_gib = 0;
};

inline std::filesystem::path proc_of(pid_t pid) { return "/proc/" + std::to_string(pid); }

// Returns "" if the process has gone, or if the entry may not be read.
std::string read_proc(pid_t pid, const char* entry);
// Returns the variables that the process was started with.
Variables variables_of(pid_t pid);

bool is_python(pid_t pid);
std::optional<Process> read_process(pid_t pid);

// Returns `root` and its descendants among `processes`, parents first.
std::vector<Process> subtree_of(pid_t root, const std::vector<Process>& processes);

// A large node has thousands of processes outside the job. This remembers them, so that a scan need not read them.
class JobProcesses {
 public:
  // Returns the agent's descendants, parents first, without the tools that the agent runs itself.
  std::vector<Process> scan();

 private:
  std::map<pid_t, int> times_outside_;
};

}  // namespace meshci::agent
