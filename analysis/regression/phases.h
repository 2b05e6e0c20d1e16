#pragma once

#include <functional>
#include <vector>

#include "common/core/finding.h"

namespace meshci::regression {

// Collects the findings of each phase. If there are several phases, each finding's message names its own.
std::vector<Finding> in_each_phase(std::size_t phases, const std::function<std::vector<Finding>(std::size_t)>& check);

}  // namespace meshci::regression
