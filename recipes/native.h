#pragma once

#include "core/error.h"
#include "core/recipe.h"
#include "recipes/project.h"
#include "recipes/recipe_file.h"

namespace meshci::recipes {

ReadContext native_context(const Project& project, const std::string& phase);

// The recipes that the project file's patterns match.
Result<ScopeContents> read_native_scope(const Project& project, const ReadContext& context);

}  // namespace meshci::recipes
