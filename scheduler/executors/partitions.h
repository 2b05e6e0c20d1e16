#pragma once

#include <string_view>
#include <vector>

#include "common/core/cluster.h"

namespace meshci::executors {

// For sinfo's --format.
constexpr const char* kPartitionFormat = "%P|%a|%D|%G";

// A cluster for each partition that is up and has GPUs, or for each that is up if none has. Of a partition with several
// kinds of node, it takes the kind with the most GPUs in all.
std::vector<Cluster> parse_partitions(std::string_view text);

}  // namespace meshci::executors
