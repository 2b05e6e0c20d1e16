#pragma once

namespace meshci::agent {

// Forks, and returns in the child. The parent passes signals on, and ends as the child does. If the child is killed,
// the parent first kills all that it left: a Slurm that tracks processes without cgroups would lose them.
// It must be called before any thread starts.
void go_on_under_a_keeper();

}  // namespace meshci::agent
