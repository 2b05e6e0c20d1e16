#pragma once

// What a node's report is read from, and pure functions that update it and list the problems in it.

#include <optional>
#include <string>
#include <vector>

#include "agent/system/nvidia_smi.h"
#include "common/core/node_report.h"
#include "common/platform/files.h"

namespace meshci::agent {

// What a healthy node has. Many nodes have unused ports that are down, so only this shows that one is missing.
struct Expected {
  int gpus = 0;
  // The compute ports are given by number, or by names such as "mlx5_0" and "mlx5_0/1".
  int ports = 0;
  std::vector<std::string> port_names;
  int port_gbps = 0;  // If it is 0, each is held to the fastest of its kind.
};

struct Assessment {
  std::vector<std::string> problems;
  std::vector<std::string> warnings;  // What could not be read or judged.
};

// report.cpp
// Returns whether the message was added. A report holds the latest few hundred, and only a few repeats of one fault.
bool add_message(NodeReport& report, NodeMessage message);

// Stores a new reading, and returns a message for each change that it shows.
std::vector<std::string> update_gpus(NodeReport& report, const GpuAnswer& answer);

// `answer` is nvidia-smi's latest, if it has answered yet.
Assessment assess(const NodeReport& report, const std::optional<GpuAnswer>& answer, const Expected& expected, Time now);

// ports.cpp
// As update_gpus. It also marks the compute ports.
std::vector<std::string> update_ports(NodeReport& report, std::vector<PortState> ports, const Expected& expected);
void assess_ports(const std::vector<PortState>& ports, const Expected& expected, Assessment& found);

// infiniband.cpp
// Returns every InfiniBand and RoCE port under `sysfs`, in order of name.
std::vector<PortState> read_ports(const platform::Path& sysfs);

// gpu_health.cpp
// As ask_gpus, and then asks for row remaps, the NVLink fabric and the recovery action. `limit` is for all the calls.
GpuAnswer ask_gpu_health(const platform::Path& sysfs, Tool& tool, std::chrono::seconds limit,
                         const std::stop_token& stop = {});

}  // namespace meshci::agent
