#pragma once

// What can be read off one curve, or off several side by side.

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "core/diff.h"
#include "core/step.h"

namespace meshci::regression {

// The steps that both have, as (one's, other's).
using Pairs = std::vector<std::pair<Step, Step>>;
Pairs pair_up(const Curve& one, const Curve& other);

// The part that a run of `count` steps would print.
Curve first_steps(Curve curve, std::int64_t count);

// Each number is the median of those runs', at the steps that more than half of them have.
Curve typical_curve(std::span<const Curve> runs);

// One curve, in which each step is as it was last printed.
Curve merged(const Curves& phases);

// How many of this many steps are too early for their speed to count.
std::size_t warmup_of(std::size_t steps, std::optional<std::int64_t> asked);

// The median after warm-up.
std::optional<double> throughput_of(const Curve& curve, std::optional<std::int64_t> warmup);

// The first's speed as a share of the second's. Steps are compared one with one, since real ones differ by a fifth with
// their batches, and the extremes are left out, since a checkpoint falls on different steps in runs of different
// length.
std::optional<double> speed_ratio(const Pairs& pairs, std::optional<std::int64_t> warmup);

// The highest memory of each, if both print it.
std::optional<std::pair<double, double>> peaks_of(const Pairs& pairs);

std::optional<LossGap> largest_loss_gap(const Curve& before, const Curve& after);

// `values` is not empty.
double median(std::vector<double> values);

inline bool is_finite(std::optional<double> value) { return value && std::isfinite(*value); }

}  // namespace meshci::regression
