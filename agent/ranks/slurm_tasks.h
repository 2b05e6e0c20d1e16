#pragma once

// Slurm's tasks are the agents, but Lightning, JAX and submitit take them for the ranks. These functions make Slurm's
// variables what srun would give if its tasks were the command's processes. Outside Slurm they add nothing.

#include "common/core/launch.h"

namespace meshci::agent {

// Rewrites the agent's own variables for all the processes of `node`, and removes those that cannot be made true.
void describe_ranks_as_tasks(const Launch& launch, int node, Variables& variables);

// Then gives one rank its own numbers.
void number_rank_as_task(int rank, int local_rank, Variables& variables);

}  // namespace meshci::agent
