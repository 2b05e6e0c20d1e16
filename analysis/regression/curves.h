#pragma once

// Helpers that cut, pair and summarise training curves.

#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "common/core/diff.h"
#include "common/core/finding.h"
#include "common/core/step.h"

namespace meshci::regression {

// The steps that two curves share, as (first curve's, second curve's).
using Pairs = std::vector<std::pair<Step, Step>>;
Pairs pair_up(const Curve& one, const Curve& other);

// Returns the part of the curve that a run of `count` steps would print.
Curve first_steps(Curve curve, std::int64_t count);

// Returns the median curve. It has each number that more than half of the runs have. If the runs share no step, it is
// the first run.
Curve typical_curve(std::span<const Curve> runs);

// Returns each curve's highest memory, if both print it.
std::optional<std::pair<double, double>> peaks_of(const Pairs& pairs);

std::optional<LossGap> largest_loss_gap(const Curve& before, const Curve& after);

// `values` is not empty.
double median(std::vector<double> values);

inline bool is_finite(std::optional<double> value) { return value && std::isfinite(*value); }

// Collects the findings of each phase. If there are several phases, each finding's message names its own.
std::vector<Finding> in_each_phase(std::size_t phases, const std::function<std::vector<Finding>(std::size_t)>& check);

// finite.cpp
// Finds the first loss that is NaN or infinite. A gradient norm may be either: loss scaling skips such steps.
std::vector<Finding> check_finite(const std::vector<Step>& steps, bool steps_are_required);

}  // namespace meshci::regression
