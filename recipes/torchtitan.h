#pragma once

#include <string>
#include <vector>

#include "recipes/recipe_file.h"

namespace meshci::recipes {

bool is_torchtitan_tree(const platform::Path& tree);
PatternsByScope torchtitan_scopes(const platform::Path& tree);
std::vector<std::string> torchtitan_patterns(const platform::Path& tree);

// Reads a TOML configuration, a Python list of tests, a Python registry of configuration functions, or a YAML recipe
// that names a configuration and overrides it.
std::vector<RecipeFile> read_torchtitan(ReadContext& context, const std::string& path, Result<Value> document);

}  // namespace meshci::recipes
