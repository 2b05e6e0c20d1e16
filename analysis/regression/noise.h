#pragma once

// How far apart a job's runs come by chance. docs/baselines.md gives the method.

#include <span>

#include "analysis/regression/curves.h"
#include "analysis/regression/limits.h"

namespace meshci::regression {

// A few runs can be close together by luck, so how far chance may reach depends on how sure one has to be.
enum class Certainty {
  likely,  // Enough for a warning, or for an answer to someone who asked.
  sure,    // Enough to fail a job.
};

// `runs` are in order of time, and each is set against the one before it. An empty one parts two stretches that are not
// to be set against each other. `judged` is the run that the limits are for, beside its reference. Until there are
// enough runs, the scatter of its steps has to speak for them.
Limits noise_limits(std::span<const Curve> runs, const Pairs& judged, std::optional<std::int64_t> warmup,
                    Certainty certainty);

}  // namespace meshci::regression
