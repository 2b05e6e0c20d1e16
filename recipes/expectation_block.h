#pragma once

#include "common/core/expectation.h"
#include "recipes/fields.h"

namespace meshci::recipes {

// Reads ci.golden and ci.tolerance.
Expectation read_expectation(Fields& ci);

}  // namespace meshci::recipes
