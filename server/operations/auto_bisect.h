#pragma once

#include <vector>

#include "common/core/bisection.h"
#include "common/core/pipeline.h"
#include "store/sql/store.h"

namespace meshci::operations {

// The bisections that a pipeline's scope asks for now that it has ended, each on its incident's cheapest job: for those
// that are new, and if wanted for those that it fixed. Where one is stored already, it is that. None has a budget.
std::vector<Bisection> bisections_due_after(const store::Store& store, const Pipeline& pipeline, Time now);

}  // namespace meshci::operations
