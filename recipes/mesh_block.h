#pragma once

#include "core/recipe.h"
#include "recipes/value.h"

namespace meshci::recipes {

// Sets `recipe.mesh` from the `distributed` and `step_scheduler` sections of a resolved configuration. It stays unset,
// and a problem says why, if a size cannot be read.
void read_mesh(const Value& config, Recipe& recipe);

}  // namespace meshci::recipes
