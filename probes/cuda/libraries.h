// cuBLAS and NCCL are loaded by name as the back end opens, so that it tests the ones that the job itself would use.
#pragma once

#include <cublas_v2.h>
#include <nccl.h>

#include <string>

namespace meshci::probes {

// It is never closed, since these libraries leave threads and exit handlers behind.
struct Library {
  void* handle = nullptr;
  std::string path;

  // Throws if the library has no such function.
  void* address_of(const char* name) const;
};

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses): these have the libraries' own names.

// cublas_v2.h renames some functions with macros, which the step through a second macro expands.
#define MESHCI_NAME_OF(function) #function
#define MESHCI_FUNCTION_OF_TYPE(Type, function) \
  Type function = reinterpret_cast<Type>(library.address_of(MESHCI_NAME_OF(function)))
#define MESHCI_FUNCTION(function) MESHCI_FUNCTION_OF_TYPE(decltype(&::function), function)

// These functions are the same in cuBLAS 12 and 13.
struct Blas {
  // The header overloads this one, so the cast both chooses and checks its type.
  using Gemm =  // NOLINTNEXTLINE(readability-redundant-casting): without it the name is ambiguous.
      decltype(static_cast<cublasStatus_t (*)(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                                              const void*, const void*, cudaDataType, int, long long, const void*,
                                              cudaDataType, int, long long, const void*, void*, cudaDataType, int,
                                              long long, int, cublasComputeType_t, cublasGemmAlgo_t)>(
          &::cublasGemmStridedBatchedEx));

  Library library;
  MESHCI_FUNCTION(cublasCreate);
  MESHCI_FUNCTION(cublasDestroy);
  MESHCI_FUNCTION_OF_TYPE(Gemm, cublasGemmStridedBatchedEx);
  MESHCI_FUNCTION(cublasGetProperty);
  MESHCI_FUNCTION(cublasGetStatusName);
  MESHCI_FUNCTION(cublasSetMathMode);
  MESHCI_FUNCTION(cublasSetStream);
};

// NCCL has had all of these since 2.13.
struct Nccl {
  Library library;
  MESHCI_FUNCTION(ncclAllGather);
  MESHCI_FUNCTION(ncclAllReduce);
  MESHCI_FUNCTION(ncclCommDestroy);
  MESHCI_FUNCTION(ncclCommGetAsyncError);
  MESHCI_FUNCTION(ncclCommInitRank);
  MESHCI_FUNCTION(ncclGetErrorString);
  MESHCI_FUNCTION(ncclGetLastError);
  MESHCI_FUNCTION(ncclGetUniqueId);
  MESHCI_FUNCTION(ncclGetVersion);
  MESHCI_FUNCTION(ncclGroupEnd);
  MESHCI_FUNCTION(ncclGroupStart);
  MESHCI_FUNCTION(ncclRecv);
  MESHCI_FUNCTION(ncclReduceScatter);
  MESHCI_FUNCTION(ncclSend);
};

// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)

struct Libraries {
  Blas blas;
  Nccl nccl;
  std::string versions;  // Such as "cuBLAS 12.4.5, NCCL 2.21.5".
};

// The first call loads them. It throws with all that is lacking, of them and of the driver.
const Libraries& libraries();

}  // namespace meshci::probes
