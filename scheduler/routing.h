#pragma once

#include <string>
#include <variant>
#include <vector>

#include "scheduler/sizing.h"

namespace meshci::scheduler {

struct Route {
  const Cluster* cluster = nullptr;
  Size size;
};

struct NoCluster {
  std::string reason;
};

// A tag chooses the cluster, and a job without one goes to the default. Another cluster on which such a job would start
// is only offered as a fix: its GPUs are not those that the recipe was tried on.
std::variant<Route, NoCluster> route(const Recipe& recipe, const std::vector<Cluster>& clusters);

}  // namespace meshci::scheduler
