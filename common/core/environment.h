#pragma once

#include <map>
#include <optional>
#include <string>

namespace meshci {

// The software that an attempt ran on, as the agent of its first node found it.
struct Environment {
  std::map<std::string, std::string> packages;  // Python's, by normalised name.
  std::map<std::string, std::string>
      versions;                          // Those that are known of python, driver, cuda, nccl and gpu (its name).
  std::optional<double> gpu_memory_gib;  // Of the smallest device.

  bool operator==(const Environment&) const = default;
};

}  // namespace meshci
