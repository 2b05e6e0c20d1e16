#pragma once

// Says which bisection a request means: a new one, or a stored one to carry on. A Bisector then runs it.

#include "common/core/bisection.h"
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

}  // namespace meshci::operations
