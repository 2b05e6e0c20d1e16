#pragma once

// A pipeline's jobs, counted so that a failure which turns nothing red is not taken for one that does.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/core/pipeline.h"
#include "store/sql/overview.h"

namespace meshci::report {

struct JobsAlike {
  JobStatus status = JobStatus::queued;
  std::optional<Excused> excused;
  int count = 0;
};

// What needs attention comes first, and no count is 0.
using JobTally = std::vector<JobsAlike>;

JobTally tally_of(const std::vector<Job>& jobs);
// `counts` includes the excused jobs.
JobTally tally_of(const std::map<JobStatus, int>& counts, const std::vector<store::ExcusedJob>& excused);

// "2 passed, 1 failed (allowed), 3 queued"
std::string tally_text(const JobTally& tally);
std::string tally(const Pipeline& pipeline);

// " (allowed)", " (in quarantine)" or nothing.
const char* excused_text(std::optional<Excused> excused);

// "failed", "failed (allowed)" or "failed (in quarantine)"
std::string status_text(JobStatus status, std::optional<Excused> excused);
std::string status_text(const Job& job);

}  // namespace meshci::report
