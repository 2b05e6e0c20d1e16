#pragma once

#include <string_view>
#include <vector>

#include "analysis/regression/tolerance.h"
#include "common/core/finding.h"

namespace meshci::regression {

// Why nothing can be compared with this curve, if that is so.
std::optional<Finding> check_golden(const Curve& golden);

// All the ways in which `run` is worse than `reference`, whose every step it should have. `name` is what the messages
// call the reference: "the golden curve".
std::vector<Finding> compare(const Curve& run, const Curve& reference, const Limits& limits, std::string_view name);

// The same for each phase of the reference.
std::vector<Finding> compare_phases(const Curves& run, const Curves& reference, const Limits& limits,
                                    std::string_view name);

// The same against a golden curve, or its first `steps`.
std::vector<Finding> compare_with_golden(const Curve& run, const Curve& golden, const Limits& limits,
                                         std::optional<std::int64_t> steps);

// Whether that compares this metric. Many golden files hold only the loss.
bool holds_to_golden(const Curve& run, const Curve& golden, std::string_view metric,
                     std::optional<std::int64_t> warmup);

// Whether the run prints a kind of number that the golden curve lacks, or goes on past its end.
bool prints_more_than(const Curve& run, const Curve& golden);

// The first error of `now` that is not among those known, or is more than twice as large.
std::optional<Finding> worse_than(const std::vector<Finding>& known, const std::vector<Finding>& now);

}  // namespace meshci::regression
