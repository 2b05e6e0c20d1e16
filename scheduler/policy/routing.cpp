#include "scheduler/policy/routing.h"

#include <algorithm>

#include <fmt/format.h>

namespace meshci::policy {
namespace {

bool is_too_small(const Problem& problem) { return problem.code == ProblemCode::cluster_too_small; }

bool has_tag(const Cluster& cluster, const std::string& tag) {
  return tag == cluster.name || std::ranges::count(cluster.tags, tag) > 0;
}

// The default cluster comes first.
std::vector<Route> allowed_routes(const Recipe& recipe, const std::vector<Cluster>& clusters) {
  const std::string& tag = recipe.cluster_tag;
  std::vector<Route> routes;
  for (const Cluster& cluster : clusters) {
    if (tag.empty() ? cluster.is_default : has_tag(cluster, tag)) {
      routes.insert(cluster.is_default ? routes.begin() : routes.end(), {&cluster, size_job(recipe, cluster)});
    }
  }
  return routes;
}

bool is_elsewhere(const Recipe& recipe, const Elsewhere& elsewhere) {
  const std::string& tag = recipe.cluster_tag;
  return elsewhere.recipes.contains(recipe.path) || std::ranges::count(elsewhere.tags, tag) > 0 ||
         std::ranges::any_of(elsewhere.clusters, [&](const Cluster& cluster) {
           return (tag.empty() || has_tag(cluster, tag)) &&
                  std::ranges::none_of(size_job(recipe, cluster).problems, is_too_small);
         });
}

std::string no_such_tag(const std::string& tag, const std::vector<Cluster>& clusters) {
  std::set<std::string> known;
  for (const Cluster& cluster : clusters) {
    known.insert(cluster.name);
    known.insert(cluster.tags.begin(), cluster.tags.end());
  }
  return fmt::format("no cluster has the tag {} (they have: {})", tag, fmt::join(known, ", "));
}

// A job needs a cluster even to be blocked. Its size there is not judged, since it was written for other nodes.
Route blocked_for_its_tag(const Recipe& recipe, const std::vector<Cluster>& clusters) {
  const auto usual = std::ranges::find(clusters, true, &Cluster::is_default);
  const Cluster& cluster = usual == clusters.end() ? clusters.front() : *usual;
  Route blocked{&cluster, size_job(recipe, cluster)};
  const auto line = recipe.places.lines.find("ci.cluster_tag");
  blocked.size.problems = {
      {ProblemCode::no_such_cluster, Severity::error, no_such_tag(recipe.cluster_tag, clusters),
       line == recipe.places.lines.end() ? 1 : line->second,
       fmt::format("use one of those, or if another site runs this job, add `elsewhere: [{}]` to the project file",
                   recipe.cluster_tag)}};
  return blocked;
}

// Of the clusters on which the recipe starts as written, the one with the largest nodes.
std::optional<Route> alternative(const Recipe& recipe, const std::vector<Cluster>& clusters) {
  std::optional<Route> best;
  for (const Cluster& cluster : clusters) {
    if (best && best->cluster->gpus_per_node >= cluster.gpus_per_node) continue;
    if (Size size = size_job(recipe, cluster); !has_error(size.problems)) best = {&cluster, std::move(size)};
  }
  return best;
}

void offer(const Route& other, std::vector<Problem>& problems) {
  const Cluster& cluster = *other.cluster;
  for (Problem& problem : problems) {
    if (problem.severity != Severity::error) continue;
    problem.fix += fmt::format(", or set ci.cluster_tag to {}, where it starts as written on {} x {} ranks",
                               cluster.name, other.size.nodes, other.size.ranks_per_node);
  }
}

}  // namespace

std::variant<Route, NoCluster> route(const Recipe& recipe, const std::vector<Cluster>& clusters,
                                     const Elsewhere& elsewhere) {
  std::vector<Route> routes = allowed_routes(recipe, clusters);
  if (routes.empty()) {
    if (is_elsewhere(recipe, elsewhere)) return NoCluster{no_such_tag(recipe.cluster_tag, clusters)};
    return blocked_for_its_tag(recipe, clusters);
  }
  const auto starts = std::ranges::find_if(routes, [](const Route& one) { return !has_error(one.size.problems); });
  if (starts != routes.end()) return std::move(*starts);

  Route& chosen = routes.front();
  std::vector<Problem>& problems = chosen.size.problems;
  if (const auto other = recipe.cluster_tag.empty() ? alternative(recipe, clusters) : std::nullopt) {
    offer(*other, problems);
    return std::move(chosen);
  }
  // A recipe that is also wrong must still fail its pull request.
  const auto is_own_fault = [](const Problem& problem) {
    return problem.severity == Severity::error && !is_too_small(problem);
  };
  if (has_error(recipe.problems) || std::ranges::any_of(problems, is_own_fault)) return std::move(chosen);
  Problem& too_small = *std::ranges::find_if(problems, is_too_small);
  if (is_elsewhere(recipe, elsewhere)) return NoCluster{"no cluster can take it: " + too_small.message};
  too_small.fix += ", or if another site runs this job, list its recipe under `elsewhere` in the project file";
  return std::move(chosen);
}

}  // namespace meshci::policy
