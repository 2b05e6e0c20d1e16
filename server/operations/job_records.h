#pragma once

// What the base branch's runs show of the code that each job of a plan runs.

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/core/code_record.h"
#include "server/operations/request.h"
#include "store/sql/store.h"

namespace meshci::operations {

struct JobRecord {
  std::shared_ptr<const CodeRecord> code;
  std::string commit;
  bool is_same_work = false;  // That run had the command, recipe and size that the job now has.
};

struct JobRecords {
  std::optional<std::string> branch;
  std::map<std::string, JobRecord> by_job;  // A job that has none is left out.

  const JobRecord* of(const JobPlan& job) const;
};

// Whether a job has the command, recipe and size of a stored one. How it is judged does not count.
bool is_same_work(const JobPlan& job, const Work& work, const store::Store& store, std::int64_t earlier_job_id);

// The branch is a pull request's base, or the one that `changed_since` names. If that is only a commit, it is whichever
// has more of these jobs' records: the request's own branch, or that of the scope's latest night.
JobRecords records_for(const Request& request, const Plan& plan, const store::Store* store);

}  // namespace meshci::operations
