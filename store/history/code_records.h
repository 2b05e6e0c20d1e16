#pragma once

#include <map>
#include <memory>
#include <vector>

#include "store/sql/store.h"

namespace meshci::history {

// A run that passed, and its complete record.
struct RecordedRun {
  Milestone where;
  std::int64_t job_id = 0;
  std::shared_ptr<const CodeRecord> record;  // Jobs that ran the same code share it.
};

// The latest such run of each job on a branch: in `scope` if it has one there, and else in any. A job that has none is
// left out. Only history counts, so no pull request, bisection, rehearsal or uncommitted change ever gives a record.
// `up_to` is a position.
std::map<JobKey, RecordedRun> latest_records(const store::Store& store, const std::string& project,
                                             const std::string& branch, const std::string& scope,
                                             const std::vector<JobKey>& keys,
                                             std::optional<std::int64_t> up_to = std::nullopt);

}  // namespace meshci::history
