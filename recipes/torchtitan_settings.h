#pragma once

#include "recipes/recipe_file.h"
#include "recipes/torchtitan_run.h"

namespace meshci::recipes {

constexpr const char* kConfigFileKey = "job.config_file";
constexpr const char* kModuleKey = "module";
constexpr const char* kFunctionKey = "config";

Layers torchtitan_layers();

// Gives the run the recipe's settings, and returns the whole configuration that it then has. Where a Python
// configuration could not be read for lack of a GPU, that is only the settings, and the recipe has a warning.
Result<Resolved> resolve_torchtitan_run(const platform::Path& tree, RecipeFile& file, TorchtitanRun& run);

}  // namespace meshci::recipes
