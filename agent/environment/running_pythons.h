#pragma once

#include <sys/types.h>

#include <vector>

#include "agent/environment/interpreter.h"

namespace meshci::agent {

// The Pythons that these processes and their nearest descendants are running now, except installers.
std::vector<PythonCall> running_pythons(const std::vector<pid_t>& ranks);

}  // namespace meshci::agent
