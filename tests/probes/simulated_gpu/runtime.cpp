#include <cuda_runtime_api.h>

#include <chrono>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string_view>
#include <thread>
#include <utility>

#include "tests/probes/simulated_gpu/device.h"

namespace meshci::simulated {
namespace {

constexpr std::size_t kTotalBytes = 256 << 20;
constexpr std::size_t kContextBytes = 16 << 20;
constexpr std::size_t kAlignment = 256;

std::map<const char*, std::size_t> allocations;
std::size_t held = 0;
std::size_t most_held = 0;
int device = 0;
cudaError_t last_error = cudaSuccess;
// A copy from the host may read its source until the stream is synchronised. A caller that goes on may have freed it.
bool is_reading_host_memory = false;

bool names(const char* variable, std::string_view function) {
  const char* const value = std::getenv(variable);
  return value != nullptr && value == function;
}

int number_in(const char* variable, int otherwise) {
  const char* const value = std::getenv(variable);
  return value == nullptr ? otherwise : static_cast<int>(std::strtol(value, nullptr, 10));
}

int gpus() { return number_in("SIMULATED_GPUS", 1); }

cudaError_t status(const char* function, bool is_valid = true) {
  if (is_told_to_fail(function)) return cudaErrorIllegalAddress;
  return is_valid && !is_reading_host_memory ? cudaSuccess : cudaErrorInvalidValue;
}

}  // namespace

bool is_told_to_fail(const char* function) {
  if (names("SIMULATED_HANG", function)) hang();
  return names("SIMULATED_FAILURE", function);
}

bool is_on_device(const void* start, std::size_t bytes) {
  const auto* const first = static_cast<const char*>(start);
  const auto after = allocations.upper_bound(first);
  return after != allocations.begin() && first + bytes <= std::prev(after)->first + std::prev(after)->second;
}

int current_device() { return device; }

void hang() {
  for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
}

}  // namespace meshci::simulated

using namespace meshci::simulated;

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {

// The one of the driver's own.
int cuDriverGetVersion(int* version) {
  is_told_to_fail(__func__);
  return *version = number_in("SIMULATED_DRIVER", CUDART_VERSION), 0;
}

const char* cudaGetErrorString(cudaError_t error) {
  return error == cudaErrorIllegalAddress ? "an illegal memory access was encountered" : "invalid argument";
}
cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }
cudaError_t cudaGetDeviceCount(int* count) { return *count = gpus(), status(__func__); }
cudaError_t cudaSetDevice(int number) { return status(__func__, (device = number) < gpus()); }

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int number) {
  *properties = {.name = "Simulated GPU"};
  properties->uuid.bytes[15] = static_cast<char>(number);
  properties->totalGlobalMem = kTotalBytes;
  properties->multiProcessorCount = 2;
  return status("cudaGetDeviceProperties", number < gpus());
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  *stream = reinterpret_cast<cudaStream_t>(&device);
  return status(__func__);
}
cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  is_reading_host_memory = false;
  return status(__func__, stream != nullptr);
}
cudaError_t cudaStreamDestroy(cudaStream_t /*stream*/) { return status(__func__, allocations.empty()); }

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* /*pool*/, int number) {
  return status(__func__, number == device);
}
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t /*pool*/, cudaMemPoolAttr /*name*/, void* /*value*/) {
  return status(__func__);
}
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t /*pool*/, std::size_t /*keep*/) { return status(__func__); }
cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t /*pool*/, cudaMemPoolAttr name, void* value) {
  *static_cast<std::uint64_t*>(value) = most_held;
  return status(__func__, name == cudaMemPoolAttrReservedMemHigh);
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  *free = kTotalBytes - kContextBytes - held;
  *total = kTotalBytes;
  return status(__func__);
}

cudaError_t cudaMallocAsync(void** memory, std::size_t bytes, cudaStream_t stream) {
  if (kContextBytes + held + bytes > kTotalBytes) return last_error = cudaErrorMemoryAllocation;
  if (const cudaError_t error = status(__func__, stream != nullptr && bytes > 0)) return error;
  *memory = std::aligned_alloc(kAlignment, (bytes + kAlignment - 1) / kAlignment * kAlignment);
  std::memset(*memory, 0xFF, bytes);  // NaN, so that reading what nothing wrote shows.
  allocations[static_cast<char*>(*memory)] = bytes;
  most_held = std::max(most_held, held += bytes);
  return cudaSuccess;
}

cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream) {
  const auto allocation = allocations.extract(static_cast<char*>(memory));
  if (!allocation) return cudaErrorInvalidValue;
  held -= allocation.mapped();
  std::free(memory);
  return status(__func__, stream != nullptr);
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  const bool sides_are_right = is_on_device(to, bytes) == (kind != cudaMemcpyDeviceToHost) &&
                               is_on_device(from, bytes) == (kind != cudaMemcpyHostToDevice);
  if (const cudaError_t error = status(__func__, stream != nullptr && sides_are_right)) return error;
  std::memcpy(to, from, bytes);
  is_reading_host_memory = kind == cudaMemcpyHostToDevice;
  return cudaSuccess;
}
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
