#include "scheduler/sizing.h"

#include <algorithm>

#include <fmt/core.h>

#include "scheduler/mesh_rules.h"

namespace meshci::scheduler {
namespace {

// The fewest nodes on which the only rules broken are those that `excused` accepts.
template <class Predicate>
std::optional<int> first_count(const Mesh& mesh, int ranks_per_node, Predicate excused) {
  for (int nodes = 1; nodes <= kMaxNodes; ++nodes) {
    if (std::ranges::all_of(broken_rules(mesh, std::int64_t{nodes} * ranks_per_node), excused)) return nodes;
  }
  return std::nullopt;
}

bool is_fixed(ProblemCode rule) { return !depends_on_world(rule); }

// The fewest that work. If none does, a count whose problems are the real obstacles, and not just a lack of ranks.
int best_count(const Mesh& mesh, int ranks_per_node) {
  if (const auto nodes = first_count(mesh, ranks_per_node, is_fixed)) return *nodes;
  const auto but_for_batch = [](ProblemCode rule) {
    return is_fixed(rule) || rule == ProblemCode::batch_not_divisible;
  };
  return first_count(mesh, ranks_per_node, but_for_batch).value_or(1);
}

// The line of the first of these keys that the recipe has.
int line_of(const Recipe& recipe, std::initializer_list<std::string> keys) {
  for (const std::string& key : keys) {
    if (const auto found = recipe.lines.find(key); found != recipe.lines.end()) return found->second;
  }
  return 1;
}

std::string counted(std::int64_t count, const char* noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

void check_mesh(const Recipe& recipe, const Cluster& cluster, Size& size) {
  const Mesh& mesh = *recipe.mesh;
  const std::int64_t world = std::int64_t{size.nodes} * size.ranks_per_node;
  const std::vector<ProblemCode> broken = broken_rules(mesh, world);
  if (broken.empty()) return;
  const auto better = first_count(mesh, size.ranks_per_node, is_fixed);
  for (const ProblemCode rule : broken) {
    const Violation violation = explain(rule, mesh, world);
    Problem problem{rule, recipe.mesh_severity, violation.message,
                    line_of(recipe, {violation.key, is_fixed(rule) ? "distributed.pp_size" : "ci.nodes", "ci"}),
                    violation.fix};
    if (depends_on_world(rule)) {
      problem.message =
          fmt::format("{} {}, which gives {}: {}", recipe.nodes ? "ci.nodes is" : "ci.nodes is unset; at best it is",
                      size.nodes, counted(world, "rank"), violation.message);
      if (better && *better <= cluster.nodes) {
        problem.fix = fmt::format("set ci.nodes to {}, or {}", *better, violation.fix);
      } else if (better) {
        problem.fix += fmt::format(", or run it on {} nodes; cluster {} has {}", *better, cluster.name, cluster.nodes);
      }
      if (better && recipe.nodes) problem.line = line_of(recipe, {"ci.nodes"});
    }
    if (violation.key.starts_with("step_scheduler") && !recipe.lines.contains(violation.key)) {
      problem.message += fmt::format(" (the recipe does not set {})", violation.key);
    }
    size.problems.push_back(std::move(problem));
  }
}

void check_cluster(const Recipe& recipe, const Cluster& cluster, Size& size) {
  if (size.ranks_per_node > cluster.gpus_per_node) {
    size.problems.push_back(
        {ProblemCode::cluster_too_small, Severity::error,
         fmt::format("the job needs {} ranks a node, but a node of cluster {} takes {}", size.ranks_per_node,
                     cluster.name, cluster.gpus_per_node),
         line_of(recipe, {"ci.nproc_per_node", "ci"}),
         fmt::format("set ci.nproc_per_node to {}, or choose another cluster", cluster.gpus_per_node)});
  }
  if (size.nodes > cluster.nodes) {
    size.problems.push_back(
        {ProblemCode::cluster_too_small, Severity::error,
         fmt::format("the job needs {} nodes, but cluster {} has {}", size.nodes, cluster.name, cluster.nodes),
         line_of(recipe, {"ci.nodes", "ci"}),
         fmt::format("{}, or choose a cluster with {} nodes", recipe.nodes ? "lower ci.nodes" : "make the mesh smaller",
                     size.nodes)});
  }
}

}  // namespace

Size size_job(const Recipe& recipe, const Cluster& cluster) {
  Size size{.ranks_per_node = recipe.ranks_per_node.value_or(cluster.gpus_per_node)};
  if (recipe.nodes) {
    size.nodes = *recipe.nodes;
    size.source = NodesSource::declared;
  } else if (recipe.mesh && recipe.mesh_severity == Severity::error) {
    size.nodes = best_count(*recipe.mesh, size.ranks_per_node);
    if (size.nodes > 1) size.source = NodesSource::inferred;
  }
  if (recipe.mesh) check_mesh(recipe, cluster, size);
  check_cluster(recipe, cluster, size);
  return size;
}

}  // namespace meshci::scheduler
