#include <cublas_v2.h>

#include "probes/device/buffer.h"
#include "tests/probes/simulated_gpu/device.h"

using meshci::simulated::is_on_device;
using meshci::simulated::is_told_to_fail;

namespace {

cudaStream_t blas_stream = nullptr;

cublasStatus_t blas_status(const char* function, bool is_valid = true) {
  if (is_told_to_fail(function)) return CUBLAS_STATUS_EXECUTION_FAILED;
  return is_valid ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

// A stack of column-major matrices, each `rows` x `columns` once the operation is applied.
struct Operand {
  const void* data;
  cudaDataType type;
  int leading;
  long long stride;
  cublasOperation_t operation;
  int rows, columns;

  std::size_t at(int batch, int row, int column) const {
    return batch * stride + (operation == CUBLAS_OP_N ? row + 1LL * column * leading : column + 1LL * row * leading);
  }
  meshci::probes::View view() const { return {const_cast<void*>(data), type == CUDA_R_16BF, 0}; }
  float get(int batch, int row, int column) const { return view().get(0, at(batch, row, column)); }

  bool is_valid(int batches) const {
    const std::size_t bytes = (at(batches - 1, rows - 1, columns - 1) + 1) * (type == CUDA_R_16BF ? 2 : 4);
    return rows > 0 && columns > 0 && leading >= (operation == CUBLAS_OP_N ? rows : columns) &&
           is_on_device(data, bytes);
  }
};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {

const char* cublasGetStatusName(cublasStatus_t code) {
  return code == CUBLAS_STATUS_EXECUTION_FAILED ? "CUBLAS_STATUS_EXECUTION_FAILED" : "CUBLAS_STATUS_INVALID_VALUE";
}
cublasStatus_t cublasGetProperty(libraryPropertyType /*part*/, int* number) {
  return *number = 0, CUBLAS_STATUS_SUCCESS;
}
cublasStatus_t cublasCreate(cublasHandle_t* /*handle*/) { return blas_status("cublasCreate"); }
cublasStatus_t cublasDestroy(cublasHandle_t /*handle*/) { return blas_status("cublasDestroy"); }
cublasStatus_t cublasSetMathMode(cublasHandle_t /*handle*/, cublasMath_t /*mode*/) { return blas_status(__func__); }
cublasStatus_t cublasSetStream(cublasHandle_t /*handle*/, cudaStream_t stream) {
  blas_stream = stream;
  return blas_status("cublasSetStream");
}

cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t /*handle*/, cublasOperation_t transa, cublasOperation_t transb,
                                          int m, int n, int k, const void* alpha, const void* A, cudaDataType Atype,
                                          int lda, long long strideA, const void* B, cudaDataType Btype, int ldb,
                                          long long strideB, const void* beta, void* C, cudaDataType Ctype, int ldc,
                                          long long strideC, int batches, cublasComputeType_t compute,
                                          cublasGemmAlgo_t /*algorithm*/) {
  const Operand a{A, Atype, lda, strideA, transa, m, k};
  const Operand b{B, Btype, ldb, strideB, transb, k, n};
  const Operand c{C, Ctype, ldc, strideC, CUBLAS_OP_N, m, n};
  const bool types_go_together =
      compute == CUBLAS_COMPUTE_32F && Atype == Btype && (Ctype == Atype || Ctype == CUDA_R_32F);
  const bool is_valid =
      blas_stream != nullptr && types_go_together && a.is_valid(batches) && b.is_valid(batches) && c.is_valid(batches);
  if (const cublasStatus_t error = blas_status(__func__, is_valid)) return error;

  const float keep = *static_cast<const float*>(beta);
  for (int batch = 0; batch < batches; ++batch) {
    for (int element = 0; element < m * n; ++element) {
      const int row = element % m;
      const int column = element / m;
      float sum = 0;
      for (int i = 0; i < k; ++i) sum += a.get(batch, row, i) * b.get(batch, i, column);
      const float old = keep == 0 ? 0 : keep * c.get(batch, row, column);
      c.view().set(0, c.at(batch, row, column), *static_cast<const float*>(alpha) * sum + old);
    }
  }
  return CUBLAS_STATUS_SUCCESS;
}
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
