#pragma once

// From what a user asks for to a bisection, and from a bisection to its candidates.

#include <string>
#include <vector>

#include "scheduler/policy/bisect.h"
#include "server/operations/bisect.h"

namespace meshci::operations {

// It is not yet stored, and has no limits. `request.jobs` must name one job.
Result<Bisection> new_bisection(const Request& request, const BisectRequest& asked, const store::Store& store,
                                Time now);

// The older end is first, and the newer last.
struct Candidates {
  std::vector<std::string> names;
  policy::Parents parents;
};
Result<Candidates> candidates_of(const BisectionGoal& goal);

}  // namespace meshci::operations
