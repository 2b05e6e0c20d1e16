#pragma once

#include <optional>
#include <vector>

#include "common/core/cluster.h"
#include "common/core/plan.h"
#include "common/core/recipe.h"

namespace meshci::policy {

struct Size {
  int nodes = 1;
  int ranks_per_node = 1;
  NodesSource source = NodesSource::by_default;
  std::vector<Problem> problems;
  // These two are values of ci.nodes: see PlannedJob.
  int nodes_to_declare = 1;
  std::optional<int> next_nodes;
};

// A declared count is checked, never changed. Without one the job gets the fewest nodes on which it can start,
// which says nothing of whether the model then fits in memory.
Size size_job(const Recipe& recipe, const Cluster& cluster);

}  // namespace meshci::policy
