#pragma once

#include <optional>
#include <span>
#include <string>

#include "common/core/finding.h"

namespace meshci::regression {

struct Peak {
  std::string commit;
  double gib = 0;
};

// Returns a warning if the last peak leaves less than `least_share` of the device free. It names the commits between
// which the peak last rose, and those of any larger rise before.
std::optional<Finding> check_headroom(std::span<const Peak> peaks, double capacity_gib, double least_share);

}  // namespace meshci::regression
