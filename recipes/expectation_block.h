#pragma once

#include "common/core/expectation.h"
#include "recipes/fields.h"

namespace meshci::recipes {

// Reads ci.golden and ci.tolerance.
Expectation read_expectation(Fields& ci);

// How many steps a resolved recipe asks for, if it says.
std::optional<std::int64_t> steps_asked_by(const Value& config);

}  // namespace meshci::recipes
