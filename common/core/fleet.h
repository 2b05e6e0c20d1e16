#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "common/core/node_report.h"

namespace meshci {

struct ClusterNode {
  std::string cluster;
  NodeReport report;

  bool is_well(Time now) const { return !report.is_silent(now) && report.problems.empty(); }
};

// The nodes whose daemons have reported.
struct Fleet {
  std::vector<ClusterNode> nodes;
  std::vector<std::string> unheard_clusters;

  bool is_well(Time now) const {
    return std::ranges::all_of(nodes, [&](const ClusterNode& node) { return node.is_well(now); });
  }
};

}  // namespace meshci
