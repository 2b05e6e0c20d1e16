#pragma once

namespace meshci::agent {

// Forks, and returns in the child. The parent becomes a subreaper, forwards signals, and exits as the child does. If
// the child is killed, the parent first kills every process that it left, which a Slurm without cgroups would lose
// track of. Call this before any thread starts.
void fork_under_subreaper();

}  // namespace meshci::agent
