// What this machine has, and how much of it this process may use.
#pragma once

#include <string>

#include "probes/device/backend.h"

namespace meshci::probes {

std::string cpu_model();
// The same for all processes that share this machine's memory, whatever their containers call it.
std::string host_identity();
// This process's share of its cores, or OMP_NUM_THREADS if that is set.
std::size_t usable_threads(std::size_t sharers);

DeviceMemory host_memory();

}  // namespace meshci::probes
