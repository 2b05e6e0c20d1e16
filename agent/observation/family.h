#pragma once

// The job's processes on this node, as /proc shows them.

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace meshci::agent {

struct Process {
  pid_t pid = 0;
  pid_t parent = 0;
  std::string name;
  char state = 'R';
  double cpu_s = 0;  // With the children that it has waited for.
  double resident_gib = 0;
};

// Empty if the process has gone, or may not be looked at.
std::string read_proc(pid_t pid, const char* entry);

std::optional<Process> read_process(pid_t pid);

// `root` and those of `processes` that descend from it, parents first.
std::vector<Process> subtree_of(pid_t root, const std::vector<Process>& processes);

// A large node has thousands of other processes. This remembers them, so that a look costs little more than a listing.
class Family {
 public:
  // This process's descendants, less the tools that it runs itself. Parents come first.
  std::vector<Process> look();

 private:
  std::map<pid_t, int> times_outside_;
};

}  // namespace meshci::agent
