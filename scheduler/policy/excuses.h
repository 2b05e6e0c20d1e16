#pragma once

#include <vector>

#include "core/plan.h"
#include "core/pull_verdict.h"

namespace meshci::scheduler {

// How a change alters what its jobs are held to. Both plans are of the whole scope.
std::vector<Excuse> excuses_between(const Plan& before, const Plan& after);

}  // namespace meshci::scheduler
