#pragma once

// The metrics that are followed over the nights.

#include <optional>
#include <string_view>

#include "common/core/history.h"

namespace meshci::regression {

// Returns an attempt's finite metrics. Speeds and times are left out if ranks had to share GPUs.
Measurements measure(const Attempt& attempt, const Curve& curve, const Tolerance& tolerance);

struct MetricKind {
  std::string_view name;
  bool more_is_better = false;
  // A smaller change is not worth reporting, however certain it is.
  double least_share = 0;
  double least_size = 0;
  bool any_change_is_worse = false;  // A change in either direction counts as worse.

  bool is_notable(double before, double after) const {
    return std::abs(after - before) > std::max(least_size, least_share * std::min(std::abs(before), std::abs(after)));
  }
};

// A probe's metrics are named after it: "kl.max_kl".
std::optional<MetricKind> kind_of(std::string_view metric);

}  // namespace meshci::regression
