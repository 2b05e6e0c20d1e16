#pragma once

// What `meshci nodes` prints.

#include <optional>
#include <string>
#include <vector>

#include "common/core/node_report.h"
#include "server/report/documents.h"
#include "server/report/text.h"

namespace meshci::report {

// Returns whether the GPU has joined its NVLink fabric, or nothing if it has none or that is not known.
std::optional<bool> has_joined_fabric(const GpuState& gpu);

std::string fleet_text(const std::vector<ClusterNode>& nodes, Time now, Style style);

struct NodeList {
  std::vector<ClusterNode> nodes;
  Time now;
};

}  // namespace meshci::report
