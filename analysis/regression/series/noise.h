#pragma once

#include <span>

#include "analysis/regression/series/series.h"

namespace meshci::regression {

// Gives each of two or more values its noise. That comes from the moves from night to night, of which a step or a bad
// night spoils only one or two. No weight is set.
Nights measure_noise(std::span<const double> values);

}  // namespace meshci::regression
