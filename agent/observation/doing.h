#pragma once

#include <sys/types.h>

#include "common/core/observations.h"

namespace meshci::agent {

// By its state and the system call that it is in, at this instant. `unknown` where the kernel will not say.
Doing doing_of(pid_t pid);

}  // namespace meshci::agent
