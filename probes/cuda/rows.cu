// Runs the kernels of device/kernels.h, with a block of threads for a row.
#include <algorithm>

#include "probes/cuda/launches.h"

namespace meshci::probes {
namespace {

constexpr unsigned kWarp = 32;
constexpr unsigned kMostLanes = 256;
// Enough to fill any GPU. A block takes further rows in turn.
constexpr std::size_t kMostBlocks = 1 << 16;

// A power of two of them.
struct BlockLanes {
  float* scratch;

  __device__ static std::size_t first() { return threadIdx.x; }
  __device__ static std::size_t step() { return blockDim.x; }
  __device__ float sum(float value) const { return reduce<false>(value); }
  __device__ float max(float value) const { return reduce<true>(value); }

  template <bool kLargest>
  __device__ float reduce(float value) const {
    const unsigned lane = threadIdx.x;
    scratch[lane] = value;
    __syncthreads();
    for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
      if (lane < half) {
        scratch[lane] = kLargest ? fmaxf(scratch[lane], scratch[lane + half]) : scratch[lane] + scratch[lane + half];
      }
      __syncthreads();
    }
    const float result = scratch[0];
    __syncthreads();  // Or a fast lane's next reduction would overwrite it.
    return result;
  }
};

template <typename Body>
__global__ void __launch_bounds__(kMostLanes) for_each_row(Body body, std::size_t rows) {
  __shared__ float scratch[kMostLanes];
  for (std::size_t row = blockIdx.x; row < rows; row += gridDim.x) body(row, BlockLanes{scratch});
}

}  // namespace

cudaError_t launch_rows(cudaStream_t stream, const Kernel& kernel, std::size_t rows, std::size_t columns) {
  unsigned lanes = kWarp;
  while (lanes < kMostLanes && 4 * std::size_t{lanes} < columns) lanes *= 2;
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(static_cast<unsigned>(std::min(rows, kMostBlocks)));
  config.blockDim = dim3(lanes);
  config.stream = stream;
  return std::visit([&](auto body) { return cudaLaunchKernelEx(&config, for_each_row<decltype(body)>, body, rows); },
                    kernel);
}

}  // namespace meshci::probes
