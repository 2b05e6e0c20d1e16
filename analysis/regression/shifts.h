#pragma once

#include <vector>

#include "common/core/history.h"

namespace meshci::regression {

// Returns the changes in a stored series that are large enough to matter, oldest first. Of their milestones only the
// pipelines are filled in, and the job and owner are left empty. A change is new if the series did not show it up to
// the position `known_up_to`.
std::vector<Shift> shifts_in(const Series& series, std::int64_t known_up_to);

}  // namespace meshci::regression
