// What the .cu files give the rest of the back end. Each queues one kernel, on at least one row.
#pragma once

#include <cuda_runtime_api.h>

#include "probes/device/kernels.h"

namespace meshci::probes {

cudaError_t launch_rows(cudaStream_t stream, const Kernel& kernel, std::size_t rows, std::size_t columns);

cudaError_t launch_kl(cudaStream_t stream, const Buffer& out, const Buffer& reference, const Buffer& candidate);

}  // namespace meshci::probes
