#pragma once

#include <string>

#include "core/recipe.h"
#include "core/time.h"

namespace meshci::recipes {

// Replaces {NAME} and {date:%Y%m%d}, as Python's str.format does. A name that is not set stays as written.
std::string fill_template(const std::string& text, const Variables& variables, Time now);

// The YAML that a job is given: `work.config` with its templates filled in.
std::string fill_config(const Work& work, const Variables& variables, Time now);

}  // namespace meshci::recipes
