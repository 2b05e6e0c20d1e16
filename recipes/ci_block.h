#pragma once

#include <chrono>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "common/core/recipe.h"
#include "recipes/fields.h"

namespace meshci::recipes {

// A job's own variables, each with the line and the dotted key that set it.
using LocatedVariables = std::map<std::string, Value>;

// Keys of `ci:` that are short for a variable.
inline constexpr std::pair<const char*, const char*> kKeysForVariables[] = {
    {"max_steps", "MAX_STEPS"}, {"local_batch_size", "LOCAL_BATCH_SIZE"}, {"ep_size", "EP_SIZE"}};

struct Robustness {
  bool isolated = false;  // Each step has processes of its own.
  std::vector<std::string> steps;
};

// What a `ci:` block says that Recipe has no place for.
struct CiExtras {
  LocatedVariables variables;
  std::string known_issue_id;
  bool node_multiplier = false;
  std::optional<Robustness> robustness;
  std::vector<std::string> variants;
  std::optional<std::chrono::seconds> vllm_deploy_time;
  std::optional<int> vllm_deploy_gpus;
};

// The `env_vars` of a map.
LocatedVariables read_env_vars(Fields& fields);

// Reads the `ci:` block of `config` into `recipe`, adding a problem for each fault. The block may hold a map of
// overrides for each of `phases`.
CiExtras read_ci_block(const Value& config, const std::set<std::string>& phases, Recipe& recipe);

}  // namespace meshci::recipes
