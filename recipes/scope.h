#pragma once

// The entry points of this folder. They read a project's recipes, whatever their format.

#include <set>
#include <string>

#include "common/core/error.h"
#include "common/core/recipe.h"
#include "recipes/project.h"
#include "recipes/recipe_file.h"

namespace meshci::recipes {

Result<std::set<std::string>> scope_names(const Project& project);

Result<ScopeContents> read_scope(const Project& project, const std::string& scope);

// The jobs of one file as `phase` sees them, whether or not a scope holds it.
Result<std::vector<RecipeFile>> read_in_phase(const Project& project, const std::string& path,
                                              const std::string& phase);

}  // namespace meshci::recipes
