#pragma once

#include <vector>

#include "core/node_report.h"
#include "platform/files.h"

namespace meshci::agent {

// Every InfiniBand and RoCE port under `sysfs`, in order of name.
std::vector<PortState> read_ports(const platform::Path& sysfs);

}  // namespace meshci::agent
