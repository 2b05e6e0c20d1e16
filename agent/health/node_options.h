#pragma once

#include <chrono>
#include <string>

#include "agent/health/report.h"
#include "common/platform/files.h"

namespace meshci::agent {

// The options that `ci-agent daemon` and `ci-agent check` share.
struct NodeOptions {
  std::string name;  // This is the node's name in Slurm.
  Expected expected;
  std::chrono::seconds gpu_limit = kGpuTimeout;
  // In a container, the host's kmsg and sysfs are mounted elsewhere.
  platform::Path kmsg = "/dev/kmsg";
  platform::Path sysfs = "/sys";
};

}  // namespace meshci::agent
