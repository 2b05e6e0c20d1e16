#pragma once

#include <algorithm>
#include <vector>

#include "common/core/pipeline.h"

namespace meshci {

// The status of a pipeline that has these jobs, once all of them have ended.
inline PipelineStatus final_status(const std::vector<Job>& jobs) {
  if (std::ranges::count(jobs, JobStatus::cancelled, &Job::status) > 0) return PipelineStatus::cancelled;
  // A job that was held, or did not fit the budget, has shown nothing.
  const auto counts = [](const Job& job) {
    return (job.broken() || job.withheld != Withheld::no) && !job.is_excused();
  };
  return std::ranges::any_of(jobs, counts) ? PipelineStatus::failed : PipelineStatus::passed;
}

}  // namespace meshci
