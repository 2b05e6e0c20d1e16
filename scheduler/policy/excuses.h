#pragma once

#include <vector>

#include "common/core/plan.h"
#include "common/core/pull_verdict.h"

namespace meshci::policy {

// The ways in which a change removes or loosens the checks on its jobs. Both plans are of the whole scope.
std::vector<Excuse> excuses_between(const Plan& before, const Plan& after);

}  // namespace meshci::policy
