#pragma once

// Holds a run to the job's own earlier runs. docs/baselines.md gives the rules.

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "analysis/regression/tolerance.h"
#include "common/core/finding.h"

namespace meshci::regression {

// One phase of a job's earlier runs.
struct Baseline {
  std::string_view name;      // What the messages call it: "its last good runs".
  Curve curve;                // What is expected. Empty if nothing is.
  std::vector<Curve> passed;  // Those that show its noise, as noise_limits takes them.
};

// A move is an error where it surely is no chance, and a warning where more runs are needed to tell.
std::vector<Finding> compare_with_baseline(const Curve& run, const Baseline& baseline, const Tolerance& tolerance);

// For someone who asks what has changed between two runs. A move beyond the tolerance is an error, or a warning if it
// is within the noise.
std::vector<Finding> compare_with_run(const Curve& run, const Baseline& other, const Tolerance& tolerance);

// A warning if the job is known to repeat its losses exactly, and these are not the last run's.
std::optional<Finding> check_exact_loss(const Curve& run, std::span<const Curve> passed);

}  // namespace meshci::regression
