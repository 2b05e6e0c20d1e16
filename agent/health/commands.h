#pragma once

// `ci-agent check` and `ci-agent daemon`.

#include <chrono>
#include <string>

#include "agent/health/report.h"
#include "common/platform/files.h"

namespace meshci::agent {

// check.cpp
// The options that `ci-agent daemon` and `ci-agent check` share.
struct NodeOptions {
  std::string name;  // This is the node's name in Slurm.
  Expected expected;
  std::chrono::seconds gpu_limit = kGpuTimeout;
  // In a container, the host's kmsg and sysfs are mounted elsewhere.
  platform::Path kmsg = "/dev/kmsg";
  platform::Path sysfs = "/sys";
};

// Checks the node once. It needs neither a daemon nor a work_dir.
NodeReport check_node(const NodeOptions& options);

// Has Slurm drain the node for `reason`, and returns true. A node that is already out of service is left alone, to keep
// an administrator's reason. Throws if Slurm refuses.
bool drain_node(const std::string& name, const std::string& reason);

// daemon.cpp
// Keeps the node's report in `work_dir` up to date until SIGTERM or SIGINT. Throws if the first write fails.
void run_daemon(const NodeOptions& options, const platform::Path& work_dir, std::chrono::seconds interval);

}  // namespace meshci::agent
