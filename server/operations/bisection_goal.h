#pragma once

// From what a user asks for to a bisection, and from a bisection to its candidates.

#include <optional>
#include <string>
#include <vector>

#include "common/core/bisection.h"
#include "scheduler/policy/bisect.h"
#include "server/operations/request.h"
#include "store/sql/store.h"

namespace meshci::operations {

struct BisectRequest {
  std::string good;  // Empty for the job's last good run.
  std::string bad = "HEAD";
  std::optional<std::string> metric;
  std::optional<double> threshold;
  std::string variable;
  std::vector<std::string> values;
  std::string at = "HEAD";
  bool todays_recipe = false;  // It is taken in any case if the older end lacks the job.
  BisectionLimits limits;
};

// It is not yet stored. `request.jobs` must name one job.
Result<Bisection> bisection_for(const Request& request, const BisectRequest& asked, const store::Store& store,
                                Time now);

// The older end is first, and the newer last.
struct Candidates {
  std::vector<std::string> names;
  policy::Parents parents;
};
Result<Candidates> candidates_of(const BisectionGoal& goal);

}  // namespace meshci::operations
