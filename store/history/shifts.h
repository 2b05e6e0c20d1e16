#pragma once

#include <vector>

#include "common/core/history.h"
#include "store/sql/store.h"

namespace meshci::history {

// How many of a metric's latest runs a night looks at, so that a night costs the same however long the history is.
constexpr int kRecentRuns = 120;

// The changes in the last `runs` of each metric of this pipeline's jobs, on its branch and up to it. Newest first.
std::vector<Shift> shifts_up_to(const store::Store& store, const Pipeline& pipeline, int runs);

// Adds to the shift what changed between its two runs.
void explain(const store::Store& store, const PipelineHeader& pipeline, Shift& shift);

}  // namespace meshci::history
