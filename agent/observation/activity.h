#pragma once

#include <sys/types.h>

#include "common/core/observations.h"

namespace meshci::agent {

// Tells what a process is doing now, from its state and its current system call. The answer is `unknown` if the kernel
// does not show those.
Doing activity_of(pid_t pid);

}  // namespace meshci::agent
