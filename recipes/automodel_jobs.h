#pragma once

#include <string>
#include <vector>

#include "recipes/recipe_file.h"

namespace meshci::recipes {

// The arguments of torchrun.
constexpr const char* kAutomodelCommand = "-m nemo_automodel.cli.app {config}";

constexpr const char* kRobustnessPhase = "checkpoint_robustness";

// The job of one recipe that the test folder `folder` lists, and then its variants.
std::vector<Recipe> automodel_jobs(ReadContext& context, RecipeFile file, const std::string& folder,
                                   bool is_known_issue);

}  // namespace meshci::recipes
