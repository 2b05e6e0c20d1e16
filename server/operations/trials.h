#pragma once

// Jobs that are turned off or in quarantine: when they are tried again, and when they count as fixed.

#include <vector>

#include "common/core/morning.h"
#include "server/operations/request.h"
#include "store/sql/store.h"

namespace meshci::operations {

// Says which of them this run tries, and adds the recipes with a known issue that are among those. A run of chosen
// jobs, or of uncommitted changes, has no trials: there what is in quarantine simply runs.
void choose_trials(const Request& request, Planned& planned, const store::Store& store, Time now);

}  // namespace meshci::operations
