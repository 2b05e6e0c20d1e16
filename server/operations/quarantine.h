#pragma once

#include "common/core/pipeline.h"
#include "store/sql/store.h"

namespace meshci::operations {

struct QuarantineRequest {
  std::string reason;
  std::string link;   // Empty for the issue of its incident.
  std::string owner;  // Empty for the recipe's.
  int every = 1;      // The job is tried in one run of this many.
  std::optional<int> days;
  std::string until;     // Its last day in UTC, as YYYY-MM-DD, in place of `days`.
  bool replace = false;  // Allows it to replace one that has another reason, link or owner.
};

struct Quarantined {
  std::vector<Quarantine> added;       // One for each job.
  std::vector<std::string> uncovered;  // The jobs that fail in the same way, and have no quarantine.
};

// Covers one failure of the jobs that have it as of this pipeline: those that match a pattern, or all if none is given.
// If it refuses one job, it covers none.
Result<Quarantined> quarantine_failure(store::Store& store, const Pipeline& pipeline, const std::string& signature,
                                       const std::vector<std::string>& patterns, const QuarantineRequest& asked,
                                       Time now);

// Covers the way in which this job last failed in this pipeline, for it and for the other jobs that match `also`.
Result<Quarantined> quarantine_job(store::Store& store, const Pipeline& pipeline, const Job& job,
                                   std::vector<std::string> also, const QuarantineRequest& asked, Time now);

Result<Quarantine> lift_quarantine(store::Store& store, std::int64_t id, Time now);

}  // namespace meshci::operations
