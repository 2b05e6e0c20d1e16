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
  std::string until;  // Its last day in UTC, as YYYY-MM-DD, in place of `days`.
};

// Covers the way in which this job last failed in this pipeline.
Result<Quarantine> add_quarantine(store::Store& store, const PipelineHeader& pipeline, const Job& job,
                                  const QuarantineRequest& asked, Time now);

Result<Quarantine> lift_quarantine(store::Store& store, std::int64_t id, Time now);

}  // namespace meshci::operations
