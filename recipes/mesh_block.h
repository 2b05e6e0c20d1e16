#pragma once

#include <optional>

#include "common/core/recipe.h"
#include "recipes/layers.h"

namespace meshci::recipes {

// The mesh in the `distributed` and `step_scheduler` sections. Nothing, and a problem that says why, if a size cannot
// be read.
std::optional<Mesh> read_mesh(const MeshRules& rules, const Resolved& resolved, Places& places,
                              std::vector<Problem>& problems);

// The same for torchtitan's `parallelism` and `training`. A trainer that takes flags is of release 0.3 or before.
std::optional<Mesh> read_torchtitan_mesh(const MeshRules& rules, const Resolved& resolved, bool takes_flags,
                                         Places& places, std::vector<Problem>& problems);

}  // namespace meshci::recipes
