#pragma once

#include <map>
#include <optional>
#include <string>

namespace meshci {

// The software that an attempt ran on, as the agent of its first node found it.
struct Environment {
  std::map<std::string, std::string> packages;  // Python's, by normalised name.
  std::map<std::string, std::string> versions;  // Of python, driver, cuda and nccl, and the gpu's name. Only the known.
  std::optional<double> gpu_memory_gib;         // Of the smallest device.

  bool operator==(const Environment&) const = default;
};

}  // namespace meshci
