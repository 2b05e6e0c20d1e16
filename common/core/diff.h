#pragma once

// Two pipelines, job by job.

#include <optional>
#include <string>
#include <vector>

#include "common/core/history.h"

namespace meshci {

struct JobSide {
  JobStatus status = JobStatus::passed;
  std::string cause;  // A category, or the code of what blocked it.
  std::string summary;
  std::string signature;
  std::optional<std::int64_t> last_step;
  Measurements measurements;
  std::optional<Excused> excused;
};

struct LossGap {
  std::int64_t step = 0;
  double before = 0;
  double after = 0;
};

enum class Outcome {
  broken,
  regressed,
  fails_differently,
  still_failing,
  fixed,
  improved,
  within_noise,
  same,
  not_compared
};
constexpr auto names_of(Outcome) {
  return name_list("broken", "regressed", "fails_differently", "still_failing", "fixed", "improved", "within_noise",
                   "same", "not_compared");
}

struct JobDiff {
  std::string name;
  Outcome outcome = Outcome::not_compared;
  std::optional<JobSide> before;
  std::optional<JobSide> after;
  std::optional<LossGap> largest_loss_gap;
  std::vector<Finding> findings;  // From comparing the two runs. A warning is a change within the noise.
  std::optional<Contrast> contrast;
};

// A failure that one branch has fixed and the other still has.
struct Backport {
  std::string fixed_on;
  std::string red_on;
  std::vector<std::string> jobs;
  Incident incident;         // From the branch that fixed it, if that branch had the failure.
  std::string bisected_job;  // The job for which the fix was found. Other jobs may need more commits.
  std::string scope;
};

struct DiffEnd {
  Milestone where;
  std::string branch;
  bool dirty = false;
};

struct Diff {
  DiffEnd before;
  DiffEnd after;
  std::vector<JobDiff> jobs;  // The worst first.
  std::vector<Backport> backports;

  bool is_worse() const { return !jobs.empty() && jobs.front().outcome <= Outcome::fails_differently; }
};

}  // namespace meshci
