#pragma once

#include <span>

#include "analysis/regression/series/series.h"

namespace meshci::regression {

// Estimates the noise of each of two or more values, from the moves from night to night. A step or an outlier spoils
// only one or two of those. Weights are left unset.
Nights measure_noise(std::span<const double> values);

}  // namespace meshci::regression
