#include "scheduler/policy/planner.h"

#include <algorithm>

#include <fmt/core.h>

namespace meshci::policy {
namespace {

void check_inference(PlannedJob& job, const Inference& inference) {
  if (job.nodes_source != NodesSource::inferred || job.blocked()) return;
  const bool is_above = inference.most_nodes && job.nodes > *inference.most_nodes;
  if (!is_above && !inference.forbidden) return;
  const std::string why =
      is_above ? fmt::format("max_inferred_nodes is {}", *inference.most_nodes) : "--strict wants it declared";
  const bool has_no_block = job.recipe.ends_with(".toml") || job.recipe.ends_with(".py");
  const char* const where = has_no_block ? "in a YAML recipe that overrides this file, " : "";
  job.problems.push_back({ProblemCode::nodes_inferred, Severity::error,
                          fmt::format("ci.nodes is unset, the mesh needs {} nodes to start, and {}", job.nodes, why),
                          job.ci_line,
                          fmt::format("{}set ci.nodes to {}, or to more if the model needs them to fit in memory",
                                      where, job.nodes_to_declare)});
}

void check_cap(PlannedJob& job, const Cluster& cluster) {
  if (job.blocked() || job.nodes <= cluster.max_nodes.value_or(job.nodes)) return;
  job.problems.push_back(
      {ProblemCode::cluster_too_small, Severity::error,
       fmt::format("it needs {} nodes, and cluster {} has max_nodes {}", job.nodes, cluster.name, *cluster.max_nodes),
       job.ci_line, fmt::format("raise max_nodes to {}, or give the job fewer nodes", job.nodes)});
}

// Slurm refuses a job that does not consist of whole segments, and one whose segment fits no domain waits for ever.
void check_segment(PlannedJob& job, const Cluster& cluster, int line) {
  if (!job.segment || job.blocked()) return;
  const int segment = std::min(*job.segment, job.nodes);
  const int most = cluster.remote.segment.value_or(segment);
  if (job.nodes % segment != 0) {
    job.problems.push_back(
        {ProblemCode::invalid_recipe, Severity::error,
         fmt::format("ci.segment is {}, which does not divide the job's {} nodes", segment, job.nodes), line,
         "change one of them, or remove ci.segment and give the cluster a `segment`"});
  } else if (segment > most) {
    job.problems.push_back(
        {ProblemCode::cluster_too_small, Severity::error,
         fmt::format("it needs {} nodes in one domain, and cluster {} has segment {}", segment, cluster.name, most),
         line, "lower ci.segment, or remove it"});
  }
}

PlannedJob plan_job(std::string name, Recipe recipe, Route route, const Inference& inference) {
  Size& size = route.size;
  std::ranges::move(size.problems, std::back_inserter(recipe.problems));
  if (size.nodes > 1 && !recipe.command_across_nodes.empty()) recipe.work.command = recipe.command_across_nodes;
  PlannedJob job{{.name = std::move(name),
                  .recipe = std::move(recipe.path),
                  .variant = std::move(recipe.variant),
                  .matrix = std::move(recipe.matrix),
                  .stage = std::move(recipe.stage),
                  .owner = std::move(recipe.owner),
                  .cluster = route.cluster->name,
                  .nodes = size.nodes,
                  .gpus_per_node = size.ranks_per_node,
                  .nodes_source = size.source,
                  .next_nodes = size.next_nodes,
                  .segment = recipe.segment,
                  .time_limit = recipe.time_limit,
                  .allow_failure = recipe.allow_failure || !recipe.quarantine.empty(),
                  .problems = std::move(recipe.problems),
                  .timeouts = recipe.timeouts,
                  .has_phases = recipe.has_phases},
                 std::move(recipe.work),
                 recipe.mesh,
                 size.nodes_to_declare,
                 std::max(recipe.places.lines["ci"], 1),
                 std::move(recipe.inputs)};
  if (!recipe.quarantine.empty()) job.quarantine = std::move(recipe.quarantine);
  check_inference(job, inference);
  check_cap(job, *route.cluster);
  check_segment(job, *route.cluster, std::max(recipe.places.lines["ci.segment"], job.ci_line));
  std::ranges::stable_sort(job.problems, {}, &Problem::severity);
  return job;
}

std::string flags_of(const Mesh& mesh) {
  return fmt::format(
      "{} --dp-replicate {} --tp {} --cp {} --pp {} --ep {} --global-batch {} --local-batch {} --microbatch {}{}",
      mesh.dp ? fmt::format(" --dp {}", *mesh.dp) : "", mesh.dp_replicate, mesh.tp, mesh.cp, mesh.pp, mesh.ep,
      mesh.global_batch, mesh.local_batch, mesh.microbatch, mesh.strategy == "ddp" ? " --strategy ddp" : "");
}

}  // namespace

Plan make_plan(std::string project, std::string scope, ScopeContents contents, const std::vector<Cluster>& clusters,
               const Inference& inference, const Elsewhere& elsewhere) {
  Plan plan{.project = std::move(project), .scope = std::move(scope), .skipped = std::move(contents.skipped)};
  std::vector<std::string> names = job_names(contents.recipes);
  std::optional<std::string> base;       // Empty if it was skipped, and then the jobs that need it are too.
  std::vector<Cluster> base_cluster(1);  // They read its checkpoint, so they run on its cluster.
  for (std::size_t index = 0; index < names.size(); ++index) {
    Recipe& recipe = contents.recipes[index];
    const bool needs_base = recipe.needs_base;
    if (needs_base && !base) continue;
    if (!needs_base) base.reset();
    // Judging a size that was misread would only add false problems to the true one.
    if (std::ranges::count(recipe.problems, ProblemCode::invalid_recipe, &Problem::code) > 0) recipe.mesh.reset();

    auto routed = route(recipe, needs_base ? base_cluster : clusters, elsewhere);
    if (const auto* none = std::get_if<NoCluster>(&routed)) {
      plan.skipped.push_back({recipe.path, none->reason, recipe.variant, true});
      continue;
    }
    if (!needs_base) base_cluster[0] = *std::get<Route>(routed).cluster;
    PlannedJob& job = plan.jobs.emplace_back(
        plan_job(std::move(names[index]), std::move(recipe), std::get<Route>(std::move(routed)), inference));
    if (needs_base) {
      job.needs = base;
    } else {
      base = job.name;
    }
  }
  return plan;
}

void rehearse(PlannedJob& job) {
  job.work.command = "meshci-probe train --json";
  job.work.launcher = Launcher::ranks;
  if (!job.mesh) return;
  const Mesh mesh = job.mesh->rules.get().for_probe(*job.mesh, job.world_size());
  // The probe refuses a mesh that breaks the rules, as one may where they were only warnings.
  if (mesh.broken_rules(job.world_size()).empty()) job.work.command += flags_of(mesh);
}

}  // namespace meshci::policy
