#pragma once

#include <string>

#include "recipes/fields.h"

namespace meshci::recipes {

// The command that runs the probes of `ci.probe` in order, once a rank. Each fault adds a problem to `ci`.
std::string probe_command(Fields& ci);

}  // namespace meshci::recipes
