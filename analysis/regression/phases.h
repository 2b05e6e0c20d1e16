#pragma once

#include <functional>
#include <vector>

#include "common/core/finding.h"

namespace meshci::regression {

// The findings of each phase in turn. Where there are several, each finding says which it is about.
std::vector<Finding> in_each_phase(std::size_t phases, const std::function<std::vector<Finding>(std::size_t)>& check);

}  // namespace meshci::regression
