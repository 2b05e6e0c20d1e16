#include "scheduler/policy/rehearsal.h"

#include <algorithm>

#include <fmt/core.h>

#include "scheduler/policy/mesh_rules.h"

namespace meshci::policy {
namespace {

std::string flags_of(const Mesh& mesh) {
  return fmt::format(
      "{} --dp-replicate {} --tp {} --cp {} --pp {} --ep {} --global-batch {} --local-batch {} --microbatch {}{}",
      mesh.dp ? fmt::format(" --dp {}", *mesh.dp) : "", mesh.dp_replicate, mesh.tp, mesh.cp, mesh.pp, mesh.ep,
      mesh.global_batch, mesh.local_batch, mesh.microbatch, mesh.strategy == "ddp" ? " --strategy ddp" : "");
}

// The probe follows Automodel's rules, which want a batch size and a pipeline block, and shards to replicate.
Mesh for_the_probe(Mesh mesh, std::int64_t world) {
  if (mesh.framework == Framework::automodel) return mesh;
  mesh.framework = Framework::automodel;
  mesh.has_pipeline_block = true;
  const std::int64_t dp = std::max<std::int64_t>(mesh.dp_on(world), 1);
  if (mesh.microbatch_tokens)
    mesh.global_batch = std::max<std::int64_t>(mesh.global_batch / *mesh.microbatch_tokens, 1);
  if (!mesh.has_global_batch) mesh.global_batch = mesh.local_batch * dp;
  if (mesh.dp_replicate == dp) mesh.dp_replicate = 1;
  return mesh;
}

}  // namespace

void rehearse(PlannedJob& job) {
  job.work.command = "meshci-probe train --json";
  job.work.launcher = Launcher::ranks;
  if (!job.mesh) return;
  const Mesh mesh = for_the_probe(*job.mesh, job.world_size());
  // The probe refuses a mesh that breaks the rules, as one may where they were only warnings.
  if (broken_rules(mesh, job.world_size()).empty()) job.work.command += flags_of(mesh);
}

}  // namespace meshci::policy
