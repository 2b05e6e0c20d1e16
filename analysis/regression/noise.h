#pragma once

// Estimates how much a job's runs differ by chance. docs/baselines.md gives the method.

#include <span>

#include "analysis/regression/curves.h"
#include "analysis/regression/limits.h"

namespace meshci::regression {

// A few runs can be close together by luck, so the limits are wider when more certainty is needed.
enum class Certainty {
  likely,  // This is enough for a warning, or for `meshci diff`.
  sure,    // This is enough to fail a job.
};

// `runs` are in order of time, and each is compared with the one before it. An empty curve separates stretches that
// must not be compared. `judged` pairs the run that the limits are for with its reference. Until there are enough runs,
// the noise is estimated from the scatter of its steps.
Limits noise_limits(std::span<const Curve> runs, const Pairs& judged, std::optional<std::int64_t> warmup,
                    Certainty certainty);

}  // namespace meshci::regression
