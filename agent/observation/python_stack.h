#pragma once

// Asks the package inside the job for a process's stack. Its stacks.py is the other side, and says why this is safe.

#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "common/core/observations.h"

namespace meshci::agent {

// Returns the main thread's frames from a dump of Python's faulthandler, innermost first. Files are named from the root
// of the job's tree or of their installation, so that ranks and attempts can be compared.
std::vector<std::string> main_frames(std::string_view dump, const std::vector<std::string>& trees);

// Sets `stack`, or else `no_stack`, of each state whose process is Python.
void add_python_stacks(std::vector<RankState>& states, const std::vector<std::string>& trees,
                       const std::stop_token& stop);

}  // namespace meshci::agent
