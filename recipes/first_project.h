#pragma once

#include <string>
#include <vector>

#include "common/core/cluster.h"
#include "common/core/error.h"
#include "common/platform/files.h"

namespace meshci::recipes {

// What this machine can run jobs on.
struct Machine {
  std::vector<Cluster> partitions;  // Slurm's partitions.
  int gpus = 0;                     // The GPUs of the machine itself.
};

// Writes a meshci.yaml that suits what the tree holds, and a first recipe if it holds none. It never overwrites a file.
// Returns those that it wrote, relative to the tree.
Result<std::vector<std::string>> write_first_project(const platform::Path& tree, const Machine& machine);

}  // namespace meshci::recipes
