// Put before a .cu file, this makes it plain C++ whose kernels run on the host.
#pragma once

#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <cmath>
#include <functional>

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier)
#undef __shared__
#undef __launch_bounds__
// One block runs at a time.
#define __shared__ static
#define __launch_bounds__(...)
#define __noinline__
#define __expf expf
#define __syncthreads ::meshci::simulated::barrier
#define cudaLaunchKernelEx ::meshci::simulated::launch

inline dim3 threadIdx, blockIdx, blockDim, gridDim;
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)

namespace meshci::simulated {

void barrier();
cudaError_t run_grid(const cudaLaunchConfig_t& config, const std::function<void()>& thread);

template <typename... Parameters, typename... Arguments>
cudaError_t launch(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...), Arguments... arguments) {
  return run_grid(*config, [&] { kernel(arguments...); });
}

}  // namespace meshci::simulated
