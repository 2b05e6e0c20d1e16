#include "scheduler/planner.h"

#include <algorithm>

#include <fmt/core.h>

#include "scheduler/names.h"
#include "scheduler/sizing.h"

namespace meshci::scheduler {
namespace {

// The default cluster if it will do, else the first that has the tag.
const Cluster* route(const Recipe& recipe, const std::vector<Cluster>& clusters) {
  const Cluster* chosen = nullptr;
  for (const Cluster& cluster : clusters) {
    const bool fits = recipe.cluster_tag.empty() || recipe.cluster_tag == cluster.name ||
                      std::ranges::count(cluster.tags, recipe.cluster_tag) > 0;
    if (fits && (chosen == nullptr || cluster.is_default)) chosen = &cluster;
  }
  return chosen;
}

PlannedJob plan_job(std::string name, Recipe recipe, const Cluster& cluster) {
  // Judging a size that was misread would only add false problems to the true one.
  if (has_error(recipe.problems)) recipe.mesh.reset();
  Size size = size_job(recipe, cluster);
  std::ranges::move(size.problems, std::back_inserter(recipe.problems));
  std::ranges::stable_sort(recipe.problems, {}, &Problem::severity);
  return {.name = std::move(name),
          .recipe = std::move(recipe.path),
          .variant = std::move(recipe.variant),
          .stage = std::move(recipe.stage),
          .owner = std::move(recipe.owner),
          .cluster = cluster.name,
          .nodes = size.nodes,
          .gpus_per_node = size.ranks_per_node,
          .nodes_source = size.source,
          .time_limit = recipe.time_limit,
          .allow_failure = recipe.allow_failure,
          .problems = std::move(recipe.problems),
          .work = std::move(recipe.work),
          .mesh = recipe.mesh};
}

}  // namespace

Plan make_plan(std::string project, std::string scope, ScopeContents contents, const std::vector<Cluster>& clusters) {
  Plan plan{.project = std::move(project), .scope = std::move(scope), .skipped = std::move(contents.skipped)};
  std::vector<std::string> names = job_names(contents.recipes);
  for (std::size_t index = 0; index < names.size(); ++index) {
    Recipe& recipe = contents.recipes[index];
    if (const Cluster* cluster = route(recipe, clusters)) {
      plan.jobs.push_back(plan_job(std::move(names[index]), std::move(recipe), *cluster));
    } else if (!recipe.variant) {
      plan.skipped.push_back({recipe.path, fmt::format("no cluster has the tag {}", recipe.cluster_tag)});
    }
  }
  return plan;
}

}  // namespace meshci::scheduler
