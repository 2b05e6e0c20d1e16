#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "analysis/regression/curves.h"
#include "common/core/expectation.h"

namespace meshci::regression {

// A tolerance with nothing left unset. A share is of the reference's memory, and otherwise of the larger number.
struct Limits {
  Band first_loss{1e-2, 0.01};
  Band loss{1e-2, 0.01};
  Band grad_norm{1e-3, 0.2};
  Band memory{0, 0.03};
  Band throughput{0, 0.07};
  Band step_time{1e-4, 0.07};
  double missing_steps = 0;  // The share of the reference's that a run may lack.
  std::optional<std::int64_t> warmup_steps;
};

// noise.cpp: Estimates how much a job's runs differ by chance. docs/baselines.md gives the method.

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
