// Starts meshci-probe-cuda. Only a dynamic program can load NVIDIA's libraries, and it needs a glibc as new as the one
// that it was built with. So meshci-probe carries that glibc, for systems that have an older one or none.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "common/core/embedded.h"

namespace meshci::embedded {

// The loader and libraries, by their paths on the machine that built this. It is empty in a build without CUDA.
const Files& glibc();

}  // namespace meshci::embedded

namespace meshci::probes {

// Replaces this process. Throws if that program is absent, of another version, or does not start within `limit`.
[[noreturn]] void become_cuda_program(const std::vector<std::string>& arguments, std::chrono::milliseconds limit);

}  // namespace meshci::probes
