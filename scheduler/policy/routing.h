#pragma once

#include <set>
#include <string>
#include <variant>
#include <vector>

#include "scheduler/policy/sizing.h"

namespace meshci::policy {

struct Route {
  const Cluster* cluster = nullptr;
  Size size;
};

struct NoCluster {
  std::string reason;
};

// The jobs that are skipped if no cluster can take them. Any other such job is blocked, since the cause may be a typo.
struct Elsewhere {
  std::vector<std::string> tags;
  std::set<std::string> recipes;  // Their paths.
  std::vector<Cluster> clusters;  // The project has them, and this run leaves them out.
};

// A tag chooses the cluster, and a job without one goes to the default. Another cluster on which such a job would start
// is only offered as a fix: its GPUs are not those that the recipe was tried on.
std::variant<Route, NoCluster> route(const Recipe& recipe, const std::vector<Cluster>& clusters,
                                     const Elsewhere& elsewhere);

}  // namespace meshci::policy
