#pragma once

#include <span>

namespace meshci::regression {

// The gap between neighbouring values of a series that was rounded, or 0 if no rounding shows. `moves` are the sizes of
// the differences from night to night, and `level` is the size of a typical value.
double quantum_of(std::span<const double> values, std::span<const double> moves, double level);

}  // namespace meshci::regression
