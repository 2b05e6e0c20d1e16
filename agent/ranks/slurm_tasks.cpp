#include "agent/ranks/slurm_tasks.h"

#include <algorithm>

#include "agent/system/variables.h"
#include "common/core/text.h"

namespace meshci::agent {
namespace {

// Returns what srun would tell all of a node's ranks alike.
Variables task_counts(const Launch& launch, int node) {
  const std::string each = std::to_string(launch.ranks_per_node);
  const std::string all = std::to_string(launch.nodes * launch.ranks_per_node);
  const std::string layout = launch.nodes == 1 ? each : each + "(x" + std::to_string(launch.nodes) + ")";
  std::string here;
  for (int local = 0; local < launch.ranks_per_node; ++local) {
    here += (local == 0 ? "" : ",") + std::to_string((node * launch.ranks_per_node) + local);
  }
  return {{"SLURM_NTASKS", all},
          {"SLURM_NPROCS", all},
          {"SLURM_STEP_NUM_TASKS", all},
          {"SLURM_NTASKS_PER_NODE", each},
          {"SLURM_TASKS_PER_NODE", layout},
          {"SLURM_STEP_TASKS_PER_NODE", layout},
          {"SLURM_GTIDS", here}};
}

// Gives each rank its share of the agent's CPUs, and drops what only the agent could use.
void divide_task(int ranks, Variables& variables) {
  if (const auto cpus = parse_number<int>(value_of(variables, "SLURM_CPUS_PER_TASK").value_or(""))) {
    variables["SLURM_CPUS_PER_TASK"] = std::to_string(std::max(*cpus / ranks, 1));
  }
  // Accelerate takes PMI_SIZE over WORLD_SIZE. The settings under PMIX_MCA_ are a site's, and name no task.
  std::erase_if(variables, [](const auto& entry) {
    const std::string& name = entry.first;
    return name == "SLURM_TRES_PER_TASK" || name.starts_with("PMI_") ||
           (name.starts_with("PMIX_") && !name.starts_with("PMIX_MCA_"));
  });
}

}  // namespace

void describe_ranks_as_tasks(const Launch& launch, int node, Variables& variables) {
  // An enroot hook sets these from Slurm's tasks.
  for (const char* name : {"RANK", "LOCAL_RANK", "WORLD_SIZE"}) variables.erase(name);
  if (launch.launcher == Launcher::node || !variables.contains("SLURM_PROCID")) return;
  if (launch.ranks_per_node > 1) divide_task(launch.ranks_per_node, variables);
  for (const auto& [name, value] : task_counts(launch, node)) {
    variables.erase(name);
    if (launch.launcher == Launcher::ranks) variables[name] = value;
  }
  // torchrun gives all its ranks the same, and a rank that believed them would take itself for the only one here.
  if (launch.launcher == Launcher::torchrun) {
    for (const char* name : {"SLURM_PROCID", "SLURM_LOCALID"}) variables.erase(name);
  }
}

void number_rank_as_task(int rank, int local_rank, Variables& variables) {
  if (!variables.contains("SLURM_PROCID")) return;
  variables["SLURM_PROCID"] = std::to_string(rank);
  variables["SLURM_LOCALID"] = std::to_string(local_rank);
}

}  // namespace meshci::agent
