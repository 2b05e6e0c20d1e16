#pragma once

// Reads what `ci-agent daemon` writes to a cluster's work_dir.

#include <vector>

#include "common/core/node_report.h"
#include "store/sql/state_dir.h"

namespace meshci::workspace {

Result<NodeReport> read_node_report(const platform::Path& path);

// Each cluster's nodes in order of name. A report that cannot be read is that node's problem. Where clusters share a
// work_dir, its nodes count as the first one's.
Fleet read_fleet(const store::StateDir& state, const std::vector<Cluster>& clusters);

}  // namespace meshci::workspace
