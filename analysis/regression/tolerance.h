#pragma once

#include <span>

#include "analysis/regression/noise.h"

namespace meshci::regression {

// With fewer runs than this, the profile `noise` is the default one.
constexpr std::size_t kFewestForNoise = 4;
bool knows_noise(std::span<const Curve> runs);

// Returns the limits against a golden curve. `runs` are the job's own, in order of time, for the profile `noise`.
Limits limits_of(const Tolerance& tolerance, std::span<const Curve> runs);

// Returns the limits against the job's own runs. Nobody chose those as a standard, so each limit that the user has left
// unset is at least their noise. noise_limits describes the other parameters.
Limits limits_among(const Tolerance& tolerance, std::span<const Curve> runs, const Pairs& judged = {},
                    Certainty certainty = Certainty::likely);

}  // namespace meshci::regression
