#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <limits>

#include "probes/cpu/parts.h"

namespace meshci::probes {
namespace {

// Returns the rest of the first line that starts with `label`, or "".
std::string text_after(const std::filesystem::path& path, std::string_view label = "") {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with(label)) continue;
    return line.substr(std::min(line.find_first_not_of(" \t:", label.size()), line.size()));
  }
  return "";
}

// Returns 0 for text that is not a number, such as "max".
std::size_t number_in(const std::string& text) { return std::strtoull(text.c_str(), nullptr, 10); }

// Returns the lowest memory limit of this process's cgroup and those above it, for cgroup v1 or v2.
std::size_t cgroup_limit() {
  std::size_t least = std::numeric_limits<std::size_t>::max();
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool is_unified = line.starts_with("0::");
    if (!is_unified && line.find(":memory:") == std::string::npos) continue;
    const std::filesystem::path root = is_unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    for (std::filesystem::path group = line.substr(line.find('/') + 1);; group = group.parent_path()) {
      const std::size_t limit =
          number_in(text_after(root / group / (is_unified ? "memory.max" : "memory.limit_in_bytes")));
      if (limit > 0) least = std::min(least, limit);
      if (group.empty()) break;
    }
  }
  return least;
}

}  // namespace

std::string cpu_model() {
  const std::string model = text_after("/proc/cpuinfo", "model name");
  return model.empty() ? "CPU" : model;
}

std::string host_identity() { return text_after("/proc/sys/kernel/random/boot_id"); }

std::size_t usable_threads(std::size_t sharers) {
  cpu_set_t cores;
  const auto count = static_cast<std::size_t>(sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1);
  const char* const asked = std::getenv("OMP_NUM_THREADS");
  const std::size_t threads = asked != nullptr && number_in(asked) > 0 ? number_in(asked) : count / sharers;
  return std::clamp<std::size_t>(threads, 1, count);
}

DeviceMemory host_memory() {
  const auto bytes = [](const char* path, const char* label) { return 1024 * number_in(text_after(path, label)); };
  const std::size_t limit = cgroup_limit();
  // A host does not refuse a request that it cannot meet: it kills the process later. So a fifth is held back.
  return {.total = std::min(bytes("/proc/meminfo", "MemTotal"), limit),
          .free = std::min(bytes("/proc/meminfo", "MemAvailable"), limit) / 5 * 4,
          .most_reserved = bytes("/proc/self/status", "VmHWM")};
}

}  // namespace meshci::probes
