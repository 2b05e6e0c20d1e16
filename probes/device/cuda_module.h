// The CUDA back end is a module, so that the program starts quickly, and where no CUDA library exists.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "probes/device/backend.h"
#include "probes/ranks/watchdog.h"

namespace meshci::probes {

// What the module exports, as `meshci_cuda_module`. C++ types cross it, so both sides must come from one build.
struct CudaModule {
  const char* version;
  std::unique_ptr<Backend> (*open)(const TcpStore& store, const GiveUp& give_up);
};

// Returns the module's path, beside the program, if this build has one.
std::optional<std::filesystem::path> find_cuda_module();

// Every rank must call it. Throws if there is no module, no library that it needs, or no device.
std::unique_ptr<Backend> open_cuda_backend(const TcpStore& store, const GiveUp& give_up);

// Asks the driver, if there is one, without loading the module.
bool driver_reports_a_gpu();

}  // namespace meshci::probes
