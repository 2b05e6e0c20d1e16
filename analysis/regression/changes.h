#pragma once

#include <span>
#include <vector>

#include "common/core/change.h"

namespace meshci::regression {

// The values are finite, oldest first, and the result is in order of index. A confirmed level lasts until the next
// confirmed change, and a confirmed change ends a drift. There is at most one suspect, which reaches the last value.
// docs/change-points.md gives the method.
std::vector<Change> find_changes(std::span<const double> values);

}  // namespace meshci::regression
