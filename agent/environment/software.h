#pragma once

#include <stop_token>
#include <vector>

#include "agent/environment/interpreter.h"
#include "common/core/environment.h"
#include "common/platform/process.h"

namespace meshci::agent {

// The job's Python, its packages, CUDA and NCCL, as they are now. `seen` are the Pythons that `command` was seen to
// run. It is empty if the job has a Python that could not be found or asked: a guess would show as a change.
Environment find_software(const platform::Command& command, const std::vector<PythonCall>& seen,
                          const std::stop_token& stop);

}  // namespace meshci::agent
