#pragma once

#include <string>
#include <vector>

#include "common/core/recipe.h"

namespace meshci::policy {

// One name for each recipe, all different: its file's stem and its variant, with as many of its folders in front as it
// takes to tell it from the others.
std::vector<std::string> job_names(const std::vector<Recipe>& recipes);

}  // namespace meshci::policy
