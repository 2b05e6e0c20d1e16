#pragma once

// What `meshci nodes` prints.

#include <string>
#include <vector>

#include "common/core/node_report.h"
#include "server/report/documents.h"
#include "server/report/text.h"

namespace meshci::report {

std::string fleet_text(const std::vector<ClusterNode>& nodes, Time now, Style style);

struct NodeList {
  std::vector<ClusterNode> nodes;
  Time now;
};

}  // namespace meshci::report
