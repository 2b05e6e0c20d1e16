#pragma once

// Says which bisection a request means: a new one, or a stored one to carry on. A Bisector then runs it.

#include <string>
#include <vector>

#include "common/core/bisection.h"
#include "common/core/pipeline.h"
#include "scheduler/policy/bisect.h"
#include "server/operations/request.h"
#include "store/sql/store.h"

namespace meshci::operations {

struct BisectRequest {
  std::optional<std::int64_t> resume;  // A stored bisection. Of the rest, only the limits then count.
  std::string good;                    // Empty for the job's last good run.
  std::string bad = "HEAD";
  std::optional<std::string> metric;
  std::optional<double> threshold;
  std::string variable;
  std::vector<std::string> values;
  std::string at = "HEAD";
  bool todays_recipe = false;  // It is used in any case if the older end lacks the job.
  // Each of these limits, if it is given, replaces that of a stored bisection.
  std::optional<int> parallel;
  std::optional<double> gpu_hours;
  std::optional<int> repeats;
  bool fresh = false;
};

// A new one has no id, and is not yet stored. An unfinished one with the same goal is carried on. One that has its
// answer comes back as it is, unless `fresh` or `repeats` asks for it to be done again.
Result<Bisection> bisect(const Request& request, const BisectRequest& asked, const store::Store& store, Time now);

// bisection_goal.cpp: From what a user asks for to a bisection, and from a bisection to its candidates.

// It is not yet stored, and has no limits. `request.jobs` must name one job.
Result<Bisection> new_bisection(const Request& request, const BisectRequest& asked, const store::Store& store,
                                Time now);

// The older end is first, and the newer last.
struct Candidates {
  std::vector<std::string> names;
  policy::Parents parents;
};
Result<Candidates> candidates_of(const BisectionGoal& goal);

// auto_bisect.cpp
// The bisections that a pipeline's scope asks for now that it has ended, each on its incident's cheapest job: for those
// that are new, and if wanted for those that it fixed. Where one is stored already, it is that. None has a budget.
std::vector<Bisection> bisections_due_after(const store::Store& store, const Pipeline& pipeline, Time now);

}  // namespace meshci::operations
