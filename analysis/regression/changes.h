#pragma once

#include <span>
#include <vector>

#include "common/core/change.h"
#include "common/core/history.h"

namespace meshci::regression {

// The values are finite, oldest first, and the result is in order of index. A confirmed level lasts until the next
// confirmed change, and a confirmed change ends a drift. There is at most one suspect, which reaches the last value.
// docs/change-points.md gives the method.
std::vector<Change> find_changes(std::span<const double> values);

// shifts.cpp
// Returns the changes in a stored series that are large enough to matter, oldest first. Of their milestones only the
// pipelines are filled in, and the job and owner are left empty. A change is new if the series did not show it up to
// the position `known_up_to`.
std::vector<Shift> shifts_in(const Series& series, std::int64_t known_up_to);

}  // namespace meshci::regression
