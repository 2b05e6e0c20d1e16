// What this machine has, and how much of it this process may use.
#pragma once

#include <string>

#include "probes/device/backend.h"

namespace meshci::probes {

std::string cpu_model();
// Returns an id that is the same for all processes that share this machine's memory, even in different containers.
std::string host_identity();
// Returns this process's share of its cores, or OMP_NUM_THREADS if that is set.
std::size_t usable_threads(std::size_t sharers);

DeviceMemory host_memory();

}  // namespace meshci::probes
