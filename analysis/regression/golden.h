#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/regression/tolerance.h"
#include "common/core/finding.h"
#include "common/core/metrics.h"

namespace meshci::regression {

// Returns a finding if this curve is unfit to be compared with.
std::optional<Finding> check_golden(const Curve& golden);

// Returns every way in which `run` is worse than `reference`, all of whose steps it should have. `name` is what the
// messages call the reference, such as "the golden curve".
std::vector<Finding> compare(const Curve& run, const Curve& reference, const Limits& limits, std::string_view name);

// Compares each phase of the reference in that way.
std::vector<Finding> compare_phases(const Curves& run, const Curves& reference, const Limits& limits,
                                    std::string_view name);

// Compares with a golden curve, or with its first `steps` steps.
std::vector<Finding> compare_with_golden(const Curve& run, const Curve& golden, const Limits& limits,
                                         std::optional<std::int64_t> steps);

// Returns whether compare_with_golden covers this metric. Many golden files hold only the loss.
bool golden_covers(const Curve& run, const Curve& golden, std::string_view metric, std::optional<std::int64_t> warmup);

// Returns whether the run prints a kind of number that the golden curve lacks, or goes on past its end.
bool prints_more_than(const Curve& run, const Curve& golden);

// Returns the first error of `now` that is not in `known`, or that is more than twice as large as there.
std::optional<Finding> worse_than(const std::vector<Finding>& known, const std::vector<Finding>& now);

// headroom.cpp
struct Peak {
  std::string commit;
  double gib = 0;
};

// The figure of an attempt that says best how full its fullest GPU was.
struct GpuPeak {
  std::string metric;
  double gib = 0;
  std::optional<int> rank;
};
std::optional<GpuPeak> gpu_peak_of(const Metrics& metrics);

// Returns a warning if the last peak leaves less than `least_share` of the device free. It names the commits between
// which the peak last rose, those of any larger rise before, and `rank`, which has the last peak.
std::optional<Finding> check_headroom(std::span<const Peak> peaks, double capacity_gib, double least_share,
                                      std::optional<int> rank = std::nullopt);

}  // namespace meshci::regression
