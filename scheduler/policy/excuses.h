#pragma once

#include <vector>

#include "common/core/plan.h"
#include "common/core/pull_verdict.h"

namespace meshci::policy {

// How a change alters what its jobs are held to. Both plans are of the whole scope.
std::vector<Excuse> excuses_between(const Plan& before, const Plan& after);

}  // namespace meshci::policy
