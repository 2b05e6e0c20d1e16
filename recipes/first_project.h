#pragma once

#include <string>
#include <vector>

#include "common/core/cluster.h"
#include "common/core/error.h"
#include "common/platform/files.h"

namespace meshci::recipes {

// What the machine that meshci is on has to run jobs with.
struct Machine {
  std::vector<Cluster> partitions;  // Slurm's.
  int gpus = 0;                     // Its own.
};

// Writes a meshci.yaml that suits what the tree holds, and a first recipe if it holds none. It never overwrites a file.
// Returns those that it wrote, relative to the tree.
Result<std::vector<std::string>> write_first_project(const platform::Path& tree, const Machine& machine);

}  // namespace meshci::recipes
