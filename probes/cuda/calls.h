// Every call to CUDA, cuBLAS and NCCL goes through here, so that each has a deadline and its status is checked.
#pragma once

#include <cuda_runtime_api.h>

#include <optional>
#include <stdexcept>
#include <string>

#include "probes/cuda/libraries.h"
#include "probes/ranks/watchdog.h"

// Wraps a call of the CUDA runtime, which is part of the program.
#define MESHCI_CALL(watchdog, function, ...) \
  ::meshci::probes::check(#function, (watchdog).watch(#function, [&] { return function(__VA_ARGS__); }))
// The same for a function of `library`, which is blas or nccl.
#define MESHCI_CALL_IN(watchdog, library, function, ...) \
  ::meshci::probes::check(#function,                     \
                          (watchdog).watch(#function, [&] { return libraries().library.function(__VA_ARGS__); }))

namespace meshci::probes {

// These messages begin as PyTorch's do, so that one triage rule reads both.
inline std::optional<std::string> error_of(cudaError_t status) {
  if (status == cudaSuccess) return std::nullopt;
  return std::string("CUDA error: ") + cudaGetErrorString(status);
}

inline std::optional<std::string> error_of(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return std::nullopt;
  return std::string("cuBLAS error: ") + libraries().blas.cublasGetStatusName(status);
}

inline std::optional<std::string> error_of(ncclResult_t status) {
  if (status == ncclSuccess) return std::nullopt;
  const Nccl& nccl = libraries().nccl;
  const std::string detail = nccl.ncclGetLastError(nullptr);
  return std::string("NCCL error: ") + nccl.ncclGetErrorString(status) + (detail.empty() ? "" : ": " + detail);
}

template <typename Status>
void check(const char* function, Status status) {
  if (const auto error = error_of(status)) throw std::runtime_error(*error + " (in " + function + ")");
}

// Runs `work` in a destructor, which cannot throw.
template <typename Work>
void or_give_up(const GiveUp& give_up, Work work) noexcept {
  try {
    work();
  } catch (const std::exception& error) {
    give_up(error.what());
  }
}

}  // namespace meshci::probes
