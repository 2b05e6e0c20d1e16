// A GPU, cuBLAS and NCCL in software, so that the CUDA back end's own code runs where there is no GPU. It follows the
// libraries' documented contracts and refuses what they forbid. It says nothing of what a real one does, or how fast.
//
//   SIMULATED_GPUS=N           how many there are; 1 if unset
//   SIMULATED_DRIVER=12040     the driver's CUDA version; the build's if unset
//   SIMULATED_FAILURE=FUNCTION that function reports an error
//   SIMULATED_HANG=FUNCTION    that function never returns
#pragma once

#include <cstddef>

namespace meshci::simulated {

// Every function of the three libraries starts with this.
bool is_told_to_fail(const char* function);
// Whether those bytes lie within one live allocation.
bool is_on_device(const void* start, std::size_t bytes);
int current_device();
[[noreturn]] void hang();

}  // namespace meshci::simulated
