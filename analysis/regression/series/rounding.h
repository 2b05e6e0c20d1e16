#pragma once

#include <span>

namespace meshci::regression {

// Returns the step to which a series was rounded, or 0 if no rounding shows. `moves` are the sizes of the differences
// from night to night, and `level` is the size of a typical value.
double rounding_step_of(std::span<const double> values, std::span<const double> moves, double level);

}  // namespace meshci::regression
