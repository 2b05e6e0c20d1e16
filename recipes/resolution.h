#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/core/error.h"
#include "common/core/time.h"
#include "recipes/project.h"

namespace meshci::recipes {

struct Setting {
  std::string key;    // Dotted.
  std::string value;  // As JSON.
  std::string layer;  // That set it last.
  int line = 0;       // In the recipe, or 0.
};

// The configuration that a job is given.
struct Resolution {
  std::string yaml;
  std::string json;
  std::vector<Setting> settings;
};

// `path` is relative to the tree. `variant` chooses among the jobs of a file that has several.
Result<Resolution> resolve(const Project& project, const std::string& path, const std::string& phase,
                           const std::optional<std::string>& variant, Time now);

}  // namespace meshci::recipes
