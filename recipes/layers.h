#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/core/error.h"
#include "common/platform/files.h"
#include "recipes/ci_block.h"

namespace meshci::recipes {

// The overrides that turn a recipe into the configuration that a job is given. The last one wins: the recipe, `phases`,
// `conditional`, the recipe's own ci.<phase>, `env`, `computed`.
struct Layers {
  struct Rule {
    std::vector<std::string> phases;  // Empty for all.
    std::vector<std::string> stem_has_all;
    std::vector<std::string> stem_has_any;
    std::vector<Value> overrides;  // Each has a dotted key.
  };
  struct FromVariable {
    std::string variable;
    std::string target;
    std::vector<std::string> phases;
  };

  std::vector<Rule> phases;
  std::vector<Rule> conditional;
  std::vector<FromVariable> env;
  std::vector<Rule> computed;
  // By phase: the keys of ci.<phase> that are settings of the test, and not overrides.
  std::map<std::string, std::vector<std::string>> fixture_keys;
};

// Only what makes ci.max_steps, ci.local_batch_size and ci.ep_size take effect.
Layers native_layers();

// Reads Automodel's ci_config.yaml.
Result<Layers> read_layers(const platform::Path& path, const std::string& name);

// One value that a layer has set.
struct Override {
  std::string key;  // Dotted.
  std::string layer;
  std::string spelling;  // What a recipe must edit to change it. Empty if that is the key itself.
};

// A recipe as one phase sees it.
struct Resolved {
  Value config;
  std::vector<Override> overrides;          // In order.
  std::vector<std::string> templated_keys;  // Those whose values may hold a {VARIABLE}.

  void set(Override source, Value value, bool is_template = false);
  // The last that set this key or a map around it, or null.
  const Override* source_of(const std::string& key) const;
};

Resolved apply_layers(const Layers& layers, const std::string& phase, const std::string& stem,
                      const LocatedVariables& variables, Value config);

}  // namespace meshci::recipes
