#include "scheduler/policy/sizing.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace meshci::policy {
namespace {

constexpr std::size_t kMostCountsOffered = 4;

// A job's size in its recipe's own terms: so many nodes, or so many ranks.
struct Count {
  const char* key = "ci.nodes";
  int ranks_each = 1;
  int value = 1;
  NodesSource source = NodesSource::by_default;
  int most = 1;  // That the cluster can give.

  int world() const { return value * ranks_each; }
};

// Whether another number of ranks could satisfy this rule.
bool depends_on_world(ProblemCode rule) {
  using enum ProblemCode;
  constexpr ProblemCode kRules[] = {world_not_divisible, ep_not_divisible,     mesh_exceeds_world,
                                    mesh_below_world,    dp_replicate_invalid, batch_not_divisible};
  return std::ranges::count(kRules, rule) > 0;
}

bool is_fixed(ProblemCode rule) { return !depends_on_world(rule); }

// Up to `wanted` counts from `first` on, at which no rule is broken that another count could mend.
std::vector<int> working_counts(const Mesh& mesh, int ranks_each, int first, std::size_t wanted) {
  std::vector<int> counts;
  for (int count = first; count <= kMaxNodes && counts.size() < wanted; ++count) {
    const std::int64_t world = std::int64_t{count} * ranks_each;
    if (mesh.has_global_batch && mesh.dp_on(world) > mesh.global_batch) break;  // So it is for every larger count.
    if (std::ranges::all_of(mesh.broken_rules(world), is_fixed)) counts.push_back(count);
  }
  return counts;
}

// The fewest that work. If none does, a count whose problems are the real obstacles, and not just a lack of ranks.
int best_count(const Mesh& mesh, int ranks_each) {
  if (const auto counts = working_counts(mesh, ranks_each, 1, 1); !counts.empty()) return counts.front();
  const auto but_for_batch = [](ProblemCode rule) {
    return is_fixed(rule) || rule == ProblemCode::batch_not_divisible;
  };
  for (int count = 1; count <= kMaxNodes; ++count) {
    if (std::ranges::all_of(mesh.broken_rules(std::int64_t{count} * ranks_each), but_for_batch)) return count;
  }
  return 1;
}

std::optional<int> world_of_mesh(const Recipe& recipe) {
  const auto& mesh = recipe.mesh;
  if (!mesh || !mesh->rules.get().uses_every_rank || !mesh->dp || recipe.nodes) return std::nullopt;
  return static_cast<int>(std::min<std::int64_t>(*mesh->dp * mesh->replica(), kMaxNodes * kMaxRanksPerNode));
}

Count count_of(const Recipe& recipe, const Cluster& cluster) {
  const int capacity = cluster.nodes * cluster.gpus_per_node;
  if (recipe.world) return {"ci.world_size", 1, *recipe.world, NodesSource::declared, capacity};
  if (const auto world = world_of_mesh(recipe)) return {"ci.world_size", 1, *world, NodesSource::declared, capacity};

  const int nominal = std::max(recipe.nominal_ranks_per_node.value_or(1), cluster.gpus_per_node);
  Count count{.ranks_each = recipe.ranks_per_node.value_or(nominal)};
  count.most = std::min(cluster.nodes, capacity / count.ranks_each);
  if (recipe.nodes) {
    count.value = *recipe.nodes;
    count.source = NodesSource::declared;
  } else if (recipe.mesh && recipe.mesh_severity == Severity::error) {
    count.value = best_count(*recipe.mesh, count.ranks_each);
    if (count.value > 1) count.source = NodesSource::inferred;
  }
  return count;
}

// Every node takes the same number.
int ranks_per_node_of(const Recipe& recipe, const Cluster& cluster, const Count& count) {
  const bool counts_nodes = std::string_view(count.key) == "ci.nodes";
  if (counts_nodes && !recipe.nominal_ranks_per_node) return count.ranks_each;
  int ranks = std::min(counts_nodes ? count.ranks_each : recipe.ranks_per_node.value_or(kMaxRanksPerNode),
                       cluster.gpus_per_node);
  while (count.world() % ranks != 0) --ranks;
  return ranks;
}

// The line of the first of these keys that the recipe has.
int line_of(const Places& places, std::initializer_list<std::string> keys) {
  for (const std::string& key : keys) {
    if (const auto found = places.lines.find(key); found != places.lines.end()) return found->second;
  }
  return 1;
}

std::string respelt(std::string text, const Places& places) {
  for (const auto& [key, spelling] : places.spellings) {
    if (const std::size_t at = text.find(key); at != std::string::npos) text.replace(at, key.size(), spelling);
  }
  return text;
}

// Says what the count is, and offers those that work.
void add_counts(Problem& problem, const Recipe& recipe, const Count& count, const Cluster& cluster) {
  const Mesh& mesh = *recipe.mesh;
  const bool is_declared = count.source == NodesSource::declared;
  const std::string gives = count.ranks_each == 1 ? "" : fmt::format(", which gives {} ranks", count.world());
  // No count is searched for where the rules may not hold.
  const char* const unset = recipe.mesh_severity == Severity::error ? "unset; at best it is " : "unset, so it is ";
  problem.message = fmt::format("{} is {}{}{}: {}", respelt(count.key, recipe.places), is_declared ? "" : unset,
                                count.value, gives, problem.message);
  std::vector<int> counts = working_counts(mesh, count.ranks_each, 1, mesh.dp ? 1 : kMostCountsOffered);
  if (counts.empty()) return;
  if (recipe.places.lines.contains(count.key)) problem.line = line_of(recipe.places, {count.key});
  if (counts.front() > count.most) {
    problem.fix +=
        fmt::format(", or set {} to {} on a larger cluster than {}", count.key, counts.front(), cluster.name);
    return;
  }
  std::erase_if(counts, [&](int value) { return value > count.most; });
  problem.fix = fmt::format("set {} to {}, or {}", count.key, fmt::join(counts, " or "), problem.fix);
}

Problem problem_of(ProblemCode rule, const Mesh& mesh, const Places& places, const Count& count) {
  const Violation violation = mesh.rules.get().explain(rule, mesh, count.world());
  Problem problem{.code = rule,
                  .message = violation.message,
                  .line = line_of(places, {violation.key, is_fixed(rule) ? violation.related_key : count.key, "ci"}),
                  .fix = violation.fix};
  if (violation.key_has_default && !places.lines.contains(violation.key)) {
    problem.message +=
        fmt::format(" ({} is a default, or comes from another layer: see `meshci resolve --explain`)", violation.key);
  }
  return problem;
}

void check_mesh(const Recipe& recipe, const Cluster& cluster, const Count& count, std::vector<Problem>& problems) {
  const Mesh& mesh = *recipe.mesh;
  for (const ProblemCode rule : mesh.broken_rules(count.world())) {
    Problem problem = problem_of(rule, mesh, recipe.places, count);
    problem.severity = recipe.mesh_severity;
    if (depends_on_world(rule)) add_counts(problem, recipe, count, cluster);
    problem.fix = respelt(problem.fix, recipe.places);
    problems.push_back(std::move(problem));
  }
}

// The first phase still runs, and its result is worth having, so these are warnings.
void check_later_phases(const Recipe& recipe, const Count& count, std::vector<Problem>& problems) {
  const std::vector<ProblemCode> known =
      recipe.mesh ? recipe.mesh->broken_rules(count.world()) : std::vector<ProblemCode>();
  for (const LaterPhase& phase : recipe.later_phases) {
    for (const ProblemCode rule : phase.mesh.broken_rules(count.world())) {
      if (std::ranges::count(known, rule) > 0) continue;
      Problem problem = problem_of(rule, phase.mesh, phase.places, count);
      problem.severity = Severity::warning;
      problem.message = fmt::format("{} will not start on {} ranks: {}", phase.name, count.world(), problem.message);
      problem.fix = respelt(problem.fix, phase.places);
      problems.push_back(std::move(problem));
    }
  }
}

void check_cluster(const Recipe& recipe, const Cluster& cluster, Size& size) {
  if (size.ranks_per_node > cluster.gpus_per_node) {
    size.problems.push_back(
        {ProblemCode::cluster_too_small, Severity::error,
         fmt::format("the job needs {} ranks a node, but a node of cluster {} takes {}", size.ranks_per_node,
                     cluster.name, cluster.gpus_per_node),
         line_of(recipe.places, {"ci.nproc_per_node", "ci"}),
         respelt(fmt::format("set ci.nproc_per_node to {}", cluster.gpus_per_node), recipe.places)});
  }
  if (size.nodes > cluster.nodes) {
    size.problems.push_back(
        {ProblemCode::cluster_too_small, Severity::error,
         fmt::format("the job needs {} nodes, but cluster {} has {}", size.nodes, cluster.name, cluster.nodes),
         line_of(recipe.places, {"ci.nodes", "ci.world_size", "ci"}),
         recipe.nodes ? "lower ci.nodes" : "make the job smaller"});
  }
}

// With dp set, more nodes would only stand idle.
std::optional<int> next_count(const Recipe& recipe, const Count& count) {
  if (count.source == NodesSource::declared || !recipe.mesh || recipe.mesh->dp) return std::nullopt;
  const std::vector<int> counts = working_counts(*recipe.mesh, count.ranks_each, count.value + 1, 1);
  return counts.empty() || counts.front() > count.most ? std::nullopt : std::optional(counts.front());
}

}  // namespace

Size size_job(const Recipe& recipe, const Cluster& cluster) {
  const Count count = count_of(recipe, cluster);
  Size size{.ranks_per_node = ranks_per_node_of(recipe, cluster, count),
            .source = count.source,
            .nodes_to_declare = count.value,
            .next_nodes = next_count(recipe, count)};
  size.nodes = count.world() / size.ranks_per_node;
  if (recipe.mesh) check_mesh(recipe, cluster, count, size.problems);
  check_later_phases(recipe, count, size.problems);
  check_cluster(recipe, cluster, size);
  return size;
}

}  // namespace meshci::policy
