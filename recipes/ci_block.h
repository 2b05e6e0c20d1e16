#pragma once

#include <chrono>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/recipe.h"
#include "recipes/value.h"

namespace meshci::recipes {

// A job's own variables, each with the line that set it.
using LocatedVariables = std::map<std::string, Value>;

// What a `ci:` block says that Recipe has no place for.
struct CiExtras {
  LocatedVariables variables;
  std::string known_issue_id;
  bool has_robustness = false;
  std::vector<std::string> variants;
  std::optional<std::chrono::seconds> vllm_deploy_time;
  std::optional<int> vllm_deploy_gpus;
};

// Reads the `ci:` block of `config` into `recipe`, adding a problem for each fault. The block may hold a map of
// overrides for each of `phases`.
CiExtras read_ci_block(const Value& config, const std::set<std::string>& phases, Recipe& recipe);

}  // namespace meshci::recipes
