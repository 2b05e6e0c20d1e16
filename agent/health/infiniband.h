#pragma once

#include <vector>

#include "common/core/node_report.h"
#include "common/platform/files.h"

namespace meshci::agent {

// Returns every InfiniBand and RoCE port under `sysfs`, in order of name.
std::vector<PortState> read_ports(const platform::Path& sysfs);

}  // namespace meshci::agent
