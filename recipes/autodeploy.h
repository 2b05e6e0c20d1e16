#pragma once

#include "recipes/recipe_file.h"

namespace meshci::recipes {

constexpr const char* kAutodeployRegistry = "examples/auto_deploy/model_registry/models.yaml";

bool is_autodeploy_tree(const platform::Path& tree);

// One job for each model of a TensorRT-LLM AutoDeploy registry. Those that are commented out are in quarantine.
std::vector<RecipeFile> read_autodeploy(ReadContext& context, const std::string& path, Result<Value> document);

}  // namespace meshci::recipes
