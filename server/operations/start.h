#pragma once

// What earlier pipelines add to a plan.

#include "server/operations/request.h"
#include "store/sql/store.h"

namespace meshci::operations {

// Warns of each ci.time that the job's own passes show to be too tight or far too long.
void suggest_times(Plan& plan, const store::Store& store);

// Marks the jobs whose files have changed since the scope last ran to its end, or else in the last commit.
void mark_touched(const Request& request, Planned& planned, const store::Store& store);

}  // namespace meshci::operations
