#pragma once

// Pure functions that update a node's report from new readings, and list the problems in it.

#include <optional>
#include <string>
#include <vector>

#include "agent/system/nvidia_smi.h"
#include "common/core/node_report.h"
#include "common/platform/files.h"

namespace meshci::agent {

// What a healthy node has. Many nodes have unused ports that are down, so only a count shows that one is missing.
struct Expected {
  int gpus = 0;
  int ports = 0;
};

// Returns whether the message was added. A report holds the latest few hundred, and only a few repeats of one fault.
bool add_message(NodeReport& report, NodeMessage message);

// Each of these stores a new reading, and returns a message for each change that it shows.
std::vector<std::string> update_gpus(NodeReport& report, const GpuAnswer& answer);
std::vector<std::string> update_ports(NodeReport& report, std::vector<PortState> ports);

// `answer` is nvidia-smi's latest, if it has answered yet.
std::vector<std::string> problems_of(const NodeReport& report, const std::optional<GpuAnswer>& answer,
                                     const Expected& expected, Time now);

// infiniband.cpp
// Returns every InfiniBand and RoCE port under `sysfs`, in order of name.
std::vector<PortState> read_ports(const platform::Path& sysfs);

}  // namespace meshci::agent
