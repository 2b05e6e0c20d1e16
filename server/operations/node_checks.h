#pragma once

// What a node offers a job, for `meshci doctor`. Pure.

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "common/core/checkup.h"
#include "common/core/cluster.h"

namespace meshci::operations {

// A shell command that prints its node's figures, one a line.
extern const char* const kDescribeNode;

class NodeChecks {
 public:
  // Takes a line of the output of kDescribeNode, from any node.
  void add(std::string_view line);

  // The checks `cpus`, `locked memory` and `gpus`, each of the node that offers least.
  Checkup checks(const Cluster& cluster, const std::string& driver_version) const;

 private:
  Check cpus(const Cluster& cluster) const;
  Check locked_memory(const Cluster& cluster) const;
  Check gpus(const Cluster& cluster, const std::string& driver_version) const;
  std::int64_t least(std::string_view label) const;

  std::map<std::string, std::int64_t, std::less<>> least_;
};

}  // namespace meshci::operations
