#pragma once

// Questions about the other processes of this machine, answered from /proc. Zombies are left out.

#include <sys/types.h>

#include <string>
#include <vector>

namespace meshci::platform {

std::vector<pid_t> descendants_of(pid_t ancestor);

// Those that were started with `name=value` in their environment.
std::vector<pid_t> processes_with_variable(const std::string& name, const std::string& value);

}  // namespace meshci::platform
