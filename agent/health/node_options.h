#pragma once

#include <chrono>
#include <string>

#include "agent/health/health.h"
#include "common/platform/files.h"

namespace meshci::agent {

// What `daemon` and `check` both need to know of their node.
struct NodeOptions {
  std::string name;  // As Slurm knows it.
  Expected expected;
  std::chrono::seconds gpu_limit = kGpuPatience;
  // In a container the host's are mounted elsewhere.
  platform::Path kmsg = "/dev/kmsg";
  platform::Path sysfs = "/sys";
};

}  // namespace meshci::agent
