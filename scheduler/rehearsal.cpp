#include "scheduler/rehearsal.h"

#include <fmt/core.h>

#include "scheduler/mesh_rules.h"

namespace meshci::scheduler {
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
  // The probe refuses a mesh that breaks the rules, as one may where they were only warnings.
  if (job.mesh && broken_rules(*job.mesh, job.world_size()).empty()) job.work.command += flags_of(*job.mesh);
}

}  // namespace meshci::scheduler
