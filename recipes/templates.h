#pragma once

#include <string>
#include <vector>

#include "common/core/recipe.h"
#include "common/core/time.h"
#include "recipes/fields.h"

namespace meshci::recipes {

// Replaces {NAME} and {date:%Y%m%d}, as Python's str.format does. A name that is not set stays as written.
std::string fill_template(const std::string& text, const Variables& variables, Time now);

// `keys` are the dotted keys that hold templates.
Value with_templates_filled(Value config, const std::vector<std::string>& keys, const Variables& variables, Time now);

// The same for stored YAML.
std::string fill_config(const std::string& yaml, const std::vector<std::string>& keys, const Variables& variables,
                        Time now);

}  // namespace meshci::recipes
