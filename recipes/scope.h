#pragma once

// The way into this folder: from a project to its recipes, whatever their format.

#include <string>

#include "core/error.h"
#include "core/recipe.h"
#include "recipes/project.h"

namespace meshci::recipes {

Result<ScopeContents> read_scope(const Project& project, const std::string& scope);

}  // namespace meshci::recipes
