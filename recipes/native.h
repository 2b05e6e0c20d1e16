#pragma once

#include "recipes/recipe_file.h"

namespace meshci::recipes {

std::vector<RecipeFile> read_native(ReadContext& context, const std::string& path);

}  // namespace meshci::recipes
