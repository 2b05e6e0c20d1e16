#pragma once

// Compares a run with the job's own earlier runs. docs/baselines.md gives the rules.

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
  Curve curve;                // The expected curve. It is empty if nothing is expected.
  std::vector<Curve> passed;  // The runs that show the job's noise, in the form that noise_limits takes.
};

// A difference is an error if it is certainly not chance, and a warning if more runs are needed to tell.
std::vector<Finding> compare_with_baseline(const Curve& run, const Baseline& baseline, const Tolerance& tolerance);

// Compares two runs for `meshci diff`. A difference beyond the tolerance is an error, or a warning if it is within the
// noise.
std::vector<Finding> compare_with_run(const Curve& run, const Baseline& other, const Tolerance& tolerance);

// Returns a warning if the job usually repeats its losses exactly, and these differ from its last run's.
std::optional<Finding> check_exact_loss(const Curve& run, std::span<const Curve> passed);

}  // namespace meshci::regression
