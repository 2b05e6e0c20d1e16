#pragma once

#include "recipes/recipe_file.h"

namespace meshci::recipes {

Layers torchtitan_layers();

// `path` is a TOML configuration, a YAML recipe that overrides one, or a Python list of tests.
std::vector<RecipeFile> read_torchtitan(ReadContext& context, const std::string& path);

}  // namespace meshci::recipes
