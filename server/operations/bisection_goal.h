#pragma once

// From what a user asks for to a bisection, and from a bisection to its candidates.

#include <optional>
#include <string>
#include <vector>

#include "core/bisection.h"
#include "driver/request.h"
#include "scheduler/bisect.h"
#include "store/store.h"

namespace meshci::driver {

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

// The latest that was asked the same question.
std::optional<Bisection> find_bisection(const store::Store& store, const BisectionGoal& goal);

// Whether its culprit came after one commit, which may be unknown, and no later than another. The same fault can have
// another culprit on another branch, or at another time.
bool found_between(const Bisection& bisection, const std::string& from, const std::string& to);

// The older end is first, and the newer last.
struct Candidates {
  std::vector<std::string> names;
  scheduler::Parents parents;
};
Result<Candidates> candidates_of(const BisectionGoal& goal);

}  // namespace meshci::driver
