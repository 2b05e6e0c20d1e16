#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/core/cluster.h"
#include "common/core/plan.h"
#include "common/core/recipe.h"
#include "scheduler/policy/routing.h"

namespace meshci::policy {

// How far a plan may go in choosing node counts itself.
struct Inference {
  std::optional<int> most_nodes;
  bool forbidden = false;
};

// Names, routes, sizes and checks every recipe. One of `clusters` is the default.
Plan make_plan(std::string project, std::string scope, ScopeContents contents, const std::vector<Cluster>& clusters,
               const Inference& inference = {}, const Elsewhere& elsewhere = {});

// Puts the train probe, on the job's own nodes and mesh, in place of its command.
void rehearse(PlannedJob& job);

// names.cpp
// One name for each recipe, all different: its file's stem and its variant, with as many of its folders in front as it
// takes to tell it from the others.
std::vector<std::string> job_names(const std::vector<Recipe>& recipes);

}  // namespace meshci::policy
