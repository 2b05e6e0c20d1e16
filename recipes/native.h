#pragma once

#include "recipes/recipe_file.h"

namespace meshci::recipes {

// With `ci.format: automodel` it needs no command.
std::vector<RecipeFile> read_native(ReadContext& context, const std::string& path, Result<Value> document);

}  // namespace meshci::recipes
