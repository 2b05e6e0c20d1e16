#pragma once

#include <set>
#include <string>

#include "core/recipe.h"
#include "platform/files.h"
#include "recipes/ci_block.h"
#include "recipes/layers.h"

namespace meshci::recipes {

// What all the recipes of one scope are read with.
struct ReadContext {
  platform::Path tree;
  std::string phase;
  std::set<std::string> known_phases;
  Layers layers;
};

struct RecipeFile {
  Recipe recipe;
  CiExtras extras;
  Value config;           // Resolved.
  bool readable = false;  // If not, the recipe has a problem that says why, and little else.
};

// The steps that the YAML formats share. A fault never ends the reading of other recipes: it becomes a problem.
RecipeFile read_recipe_file(const ReadContext& context, const std::string& path);

// Why ci.known_issue_id leaves this recipe out, if it does.
std::optional<SkippedRecipe> known_issue_skip(const RecipeFile& file);

std::string stem_of(const std::string& path);

}  // namespace meshci::recipes
