#include "scheduler/policy/rehearsal.h"

#include <fmt/core.h>

namespace meshci::policy {
namespace {

std::string flags_of(const Mesh& mesh) {
  return fmt::format(
      "{} --dp-replicate {} --tp {} --cp {} --pp {} --ep {} --global-batch {} --local-batch {} --microbatch {}{}",
      mesh.dp ? fmt::format(" --dp {}", *mesh.dp) : "", mesh.dp_replicate, mesh.tp, mesh.cp, mesh.pp, mesh.ep,
      mesh.global_batch, mesh.local_batch, mesh.microbatch, mesh.strategy == "ddp" ? " --strategy ddp" : "");
}

}  // namespace

void rehearse(PlannedJob& job) {
  job.work.command = "meshci-probe train --json";
  job.work.launcher = Launcher::ranks;
  if (!job.mesh) return;
  const Mesh mesh = job.mesh->rules.get().for_probe(*job.mesh, job.world_size());
  // The probe refuses a mesh that breaks the rules, as one may where they were only warnings.
  if (mesh.broken_rules(job.world_size()).empty()) job.work.command += flags_of(mesh);
}

}  // namespace meshci::policy
