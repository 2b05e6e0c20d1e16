#include "probes/program/nvidia_gpus.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

namespace meshci::probes {
namespace {

namespace fs = std::filesystem;

template <typename Test>
bool any_entry_of(const fs::path& folder, Test test) {
  std::error_code absent;
  return std::ranges::any_of(fs::directory_iterator(folder, absent), test, &fs::directory_entry::path);
}

std::string first_word_of(const fs::path& file) {
  std::string word;
  std::ifstream(file) >> word;
  return word;
}

// That is /dev/nvidia0 and so on, and not /dev/nvidiactl.
bool is_gpu_node(const fs::path& node) {
  const std::string name = node.filename();
  return name.starts_with("nvidia") && name.back() >= '0' && name.back() <= '9' && name.find('-') == std::string::npos;
}

// A driver that failed to load leaves no node in /dev. A GPU that nouveau or a virtual machine has is not for CUDA.
bool is_pci_gpu(const fs::path& device) {
  std::error_code unbound;
  const fs::path driver = fs::read_symlink(device / "driver", unbound).filename();
  return first_word_of(device / "vendor") == "0x10de" && first_word_of(device / "class").starts_with("0x03") &&
         (driver.empty() || driver == "nvidia");
}

}  // namespace

bool has_nvidia_gpu() {
  const char* const visible = std::getenv("CUDA_VISIBLE_DEVICES");
  if (visible != nullptr && (*visible == '\0' || *visible == '-')) return false;
  // Under WSL only the driver's library shows a GPU.
  std::error_code absent;
  return any_entry_of("/dev", is_gpu_node) || any_entry_of("/sys/bus/pci/devices", is_pci_gpu) ||
         fs::exists("/usr/lib/wsl/lib/libcuda.so.1", absent);
}

}  // namespace meshci::probes
