#include "probes/device/cuda_module.h"

#include <dlfcn.h>

#include <stdexcept>

namespace meshci::probes {

std::optional<std::filesystem::path> find_cuda_module() {
  std::error_code error;
  const auto path = std::filesystem::read_symlink("/proc/self/exe", error).parent_path() / "meshci-probe-cuda.so";
  return exists(path, error) ? std::optional(path) : std::nullopt;
}

// Neither library is ever closed: both leave threads and exit handlers behind.
std::unique_ptr<Backend> open_cuda_backend(const TcpStore& store, const GiveUp& give_up) {
  const auto path = find_cuda_module();
  if (!path) {
    throw std::runtime_error(
        "this build has no CUDA back end, which needs nvcc, cuBLAS and NCCL; --backend cpu runs the check on the CPU");
  }
  void* const library = dlopen(path->c_str(), RTLD_NOW | RTLD_LOCAL);
  const auto* const module = static_cast<const CudaModule*>(library ? dlsym(library, "meshci_cuda_module") : nullptr);
  if (module == nullptr) throw std::runtime_error(std::string("no CUDA back end could be loaded: ") + dlerror());
  if (std::string_view(module->version) != MESHCI_VERSION) {
    throw std::runtime_error("no CUDA back end of this version: " + path->string() + " is " + module->version);
  }
  return module->open(store, give_up);
}

bool driver_reports_a_gpu() {
  void* const driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (driver == nullptr) return false;
  const auto init = reinterpret_cast<int (*)(unsigned)>(dlsym(driver, "cuInit"));
  const auto count_devices = reinterpret_cast<int (*)(int*)>(dlsym(driver, "cuDeviceGetCount"));
  int devices = 0;
  return init != nullptr && count_devices != nullptr && init(0) == 0 && count_devices(&devices) == 0 && devices > 0;
}

}  // namespace meshci::probes
