#pragma once

// How each new look at a node changes its report, and what in the report is wrong. All of it is pure.

#include <optional>
#include <string>
#include <vector>

#include "agent/health/nvidia_smi.h"
#include "common/core/node_report.h"

namespace meshci::agent {

// What a healthy node has. Unused ports are down on many, so only a count can say that one is missing.
struct Expected {
  int gpus = 0;
  int ports = 0;
};

// Keeps the latest few hundred, and of a GPU that repeats one fault only the first few. Returns whether it kept this.
bool add_message(NodeReport& report, NodeMessage message);

// Each takes in a new look, and returns the daemon's own lines about what has changed.
std::vector<std::string> update_gpus(NodeReport& report, const GpuAnswer& answer);
std::vector<std::string> update_ports(NodeReport& report, std::vector<PortState> ports);

// `answer` is the latest, if there has been one.
std::vector<std::string> problems_of(const NodeReport& report, const std::optional<GpuAnswer>& answer,
                                     const Expected& expected, Time now);

}  // namespace meshci::agent
