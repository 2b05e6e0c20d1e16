#pragma once

#include <span>

#include "analysis/regression/noise.h"

namespace meshci::regression {

// With fewer runs than this, the profile `noise` is the default one.
constexpr std::size_t kFewestForNoise = 4;
bool knows_noise(std::span<const Curve> runs);

// Against a golden curve. `runs` are the job's own, in order of time, and matter only to the profile `noise`.
Limits limits_of(const Tolerance& tolerance, std::span<const Curve> runs);

// Against the job's own runs. Nobody chose them as a standard, so what the user has left unset is at least their
// noise. See noise_limits for the rest.
Limits limits_among(const Tolerance& tolerance, std::span<const Curve> runs, const Pairs& judged = {},
                    Certainty certainty = Certainty::likely);

}  // namespace meshci::regression
