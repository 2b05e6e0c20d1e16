#pragma once

#include <string>
#include <vector>

#include "core/cluster.h"
#include "core/plan.h"
#include "core/recipe.h"

namespace meshci::scheduler {

// Names, routes, sizes and checks every recipe. One of `clusters` is the default.
Plan make_plan(std::string project, std::string scope, ScopeContents contents, const std::vector<Cluster>& clusters);

}  // namespace meshci::scheduler
