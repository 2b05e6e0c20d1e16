#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/cluster.h"
#include "core/plan.h"
#include "core/recipe.h"
#include "scheduler/routing.h"

namespace meshci::scheduler {

// How far a plan may go in choosing node counts itself.
struct Inference {
  std::optional<int> most_nodes;
  bool forbidden = false;
};

// Names, routes, sizes and checks every recipe. One of `clusters` is the default.
Plan make_plan(std::string project, std::string scope, ScopeContents contents, const std::vector<Cluster>& clusters,
               const Inference& inference = {}, const Elsewhere& elsewhere = {});

}  // namespace meshci::scheduler
