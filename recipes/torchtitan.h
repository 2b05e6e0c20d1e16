#pragma once

#include <string>
#include <vector>

#include "recipes/recipe_file.h"

namespace meshci::recipes {

constexpr const char* kTorchtitanLists = "tests/integration_tests/*.py";

// A TOML configuration, or a Python file: a list of tests, or a registry of configuration functions.
bool is_torchtitans_own(const std::string& path);
std::vector<RecipeFile> read_torchtitan(ReadContext& context, const std::string& path);

// A YAML recipe, which names a configuration and overrides it.
std::vector<RecipeFile> read_torchtitan_recipe(ReadContext& context, const std::string& path, Result<Value> document);

// Those files of a pattern that hold lists of tests. One that cannot be read is kept, so that no test is lost unseen.
std::vector<std::string> torchtitan_lists(const platform::Path& tree, const std::string& pattern);

}  // namespace meshci::recipes
