#pragma once

// How a night's GPU-hours are kept from being wasted: the order of jobs, the hold, the budget and time limits.

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "common/core/pipeline.h"

namespace meshci::policy {

// The queued jobs: retries, then those that a commit touched, and within each the small before the large.
std::vector<const Job*> starting_order(const Pipeline& pipeline);

// Larger jobs are held back, since several recipes have died at start-up on one cluster with the same signature.
struct Hold {
  int above_nodes = 0;
  std::string reason;

  bool covers(const Job& job) const { return job.plan.nodes > above_nodes && job.failures() == 0; }
};

// A hold lasts only while those recipes outnumber the ones that started, so one model family's fault holds nothing
// back.
std::optional<Hold> hold_on(const Pipeline& pipeline, const Cluster& cluster);

// A job starts only if it could run to its time limit within the pipeline's GPU-hours.
class Budget {
 public:
  explicit Budget(const Pipeline& pipeline);

  bool fits_now(const Job& job) const { return used_ + reserved_ + job.plan.gpu_hours() <= limit_; }
  // Whether the job would fit if the running jobs ended now.
  bool may_yet_fit(const Job& job) const { return used_ + job.plan.gpu_hours() <= limit_; }
  void reserve(const Job& job) { reserved_ += job.plan.gpu_hours(); }
  std::string refusal(const Job& job) const;

 private:
  double limit_;
  double used_;
  double reserved_ = 0;
};

// A warning with a better ci.time, if the job's latest passes came close to its limit or nowhere near it.
std::optional<Problem> suggest_time(const PlannedJob& job, const std::vector<std::chrono::microseconds>& passes);

}  // namespace meshci::policy
