#pragma once

// A level is a metric that varies too much from step to step to be compared step by step, so its median is compared.

#include <optional>
#include <vector>

#include "analysis/regression/curves.h"

namespace meshci::regression {

enum class Worse { lower, higher, either };

struct Level {
  const char* metric;
  std::optional<double> Step::* field;
  Worse worse;
  bool is_timed;      // Its first steps are warm-up.
  double last_digit;  // The last digit that frameworks print. Ratios of values this small mean nothing.
};

constexpr Level kThroughput{"tps", &Step::tps, Worse::lower, true, 1e-9};
constexpr Level kStepTime{"step_time", &Step::seconds, Worse::higher, true, 1e-4};
constexpr Level kGradNorm{"grad_norm", &Step::grad_norm, Worse::either, false, 1e-3};

// Returns the median of the level's finite values, after any warm-up.
std::optional<double> level_of(const Curve& curve, const Level& level, std::optional<std::int64_t> warmup);

struct LevelPair {
  std::int64_t step = 0;
  double measured = 0;
  double expected = 0;
};

// The difference between two runs' levels. Each gap is the logarithm of a ratio.
struct LevelGap {
  std::vector<LevelPair> steps;  // It is never empty.
  double measured = 0;
  double expected = 0;
  double overall = 0;  // The gap between `measured` and `expected`.
  // The mean of the steps' own gaps, which also sees a change in under half of them. The extremes are left out, since a
  // checkpoint falls on different steps in runs of different length.
  double stepwise = 0;
  double error = 0;  // The standard error of `overall`, by how much the steps' own gaps scatter.
};

std::optional<LevelGap> level_gap(const Pairs& pairs, const Level& level, std::optional<std::int64_t> warmup);

}  // namespace meshci::regression
