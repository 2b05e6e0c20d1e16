#pragma once

// Each reads one block of a recipe or a project file.

#include <optional>
#include <string>

#include "common/core/expectation.h"
#include "common/core/recipe.h"
#include "common/core/remote_settings.h"
#include "recipes/fields.h"
#include "recipes/layers.h"

namespace meshci::recipes {

// expectation_block.cpp
// Reads ci.golden and ci.tolerance.
Expectation read_expectation(Fields& ci);

// probe_block.cpp
// The command that runs the probes of `ci.probe` in order, once a rank. Each fault adds a problem to `ci`.
std::string probe_command(Fields& ci);

// slurm_block.cpp
// The keys that only a Slurm cluster has.
RemoteSettings read_slurm_settings(Fields& cluster);

// mesh_block.cpp
// The mesh in the `distributed` and `step_scheduler` sections. Nothing, and a problem that says why, if a size cannot
// be read.
std::optional<Mesh> read_mesh(const MeshRules& rules, const Resolved& resolved, Places& places,
                              std::vector<Problem>& problems);

// The same for torchtitan's `parallelism` and `training`. A trainer that takes flags is of release 0.3 or before.
std::optional<Mesh> read_torchtitan_mesh(const MeshRules& rules, const Resolved& resolved, bool takes_flags,
                                         Places& places, std::vector<Problem>& problems);

}  // namespace meshci::recipes
