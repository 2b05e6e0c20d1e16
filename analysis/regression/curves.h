#pragma once

// What can be read off one curve, or off several side by side.

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "common/core/diff.h"
#include "common/core/step.h"

namespace meshci::regression {

// The steps that both have, as (one's, other's).
using Pairs = std::vector<std::pair<Step, Step>>;
Pairs pair_up(const Curve& one, const Curve& other);

// The part that a run of `count` steps would print.
Curve first_steps(Curve curve, std::int64_t count);

// Each number is the median of those runs', where more than half of them have it. If they share no step, it is the
// first of them.
Curve typical_curve(std::span<const Curve> runs);

// The highest memory of each, if both print it.
std::optional<std::pair<double, double>> peaks_of(const Pairs& pairs);

std::optional<LossGap> largest_loss_gap(const Curve& before, const Curve& after);

// `values` is not empty.
double median(std::vector<double> values);

inline bool is_finite(std::optional<double> value) { return value && std::isfinite(*value); }

}  // namespace meshci::regression
