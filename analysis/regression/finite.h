#pragma once

#include <vector>

#include "common/core/finding.h"
#include "common/core/step.h"

namespace meshci::regression {

// Finds the first loss that is NaN or infinite. A gradient norm may be either: loss scaling skips such steps.
std::vector<Finding> check_finite(const std::vector<Step>& steps, bool steps_are_required);

}  // namespace meshci::regression
