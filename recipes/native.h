#pragma once

#include "recipes/recipe_file.h"

namespace meshci::recipes {

// One pattern for each folder that has a YAML file with a `ci:` block.
PatternsByScope native_scopes(const platform::Path& tree);

std::vector<RecipeFile> read_native(ReadContext& context, const std::string& path, Result<Value> document);

// The same as a native recipe, except that it needs no command.
std::vector<RecipeFile> read_automodel_recipe(ReadContext& context, const std::string& path, Result<Value> document);

}  // namespace meshci::recipes
