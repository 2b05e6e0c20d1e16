#pragma once

#include <stop_token>
#include <vector>

#include "agent/environment/interpreter.h"
#include "common/core/environment.h"
#include "common/platform/process.h"

namespace meshci::agent {

// Returns the current versions of the job's Python, packages, CUDA and NCCL. `seen` are the Pythons that `command` was
// seen to run. If the job's Python cannot be found or asked, the result is empty, since a guess would be reported as a
// change.
Environment find_software(const platform::Command& command, const std::vector<PythonCall>& seen,
                          const std::stop_token& stop);

}  // namespace meshci::agent
