#pragma once

#include "common/core/history.h"
#include "store/sql/tables.h"

namespace meshci::store {

struct AcceptedRun {
  std::int64_t job_id = 0;
  Milestone run;
  Time time;  // When it was accepted.
};

// The runs whose numbers someone took for the right ones.
class Acceptances : public Tables {
 public:
  void add(const Acceptance& acceptance);
  std::vector<Acceptance> all() const;  // Newest first.
  // Returns the job's latest acceptance on this pipeline's branch and scope, of a run that is no later than it.
  std::optional<AcceptedRun> latest(const PipelineHeader& pipeline, const JobKey& key) const;
};

}  // namespace meshci::store
