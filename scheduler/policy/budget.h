#pragma once

// How a night's GPU-hours are kept from being wasted: the order of jobs, the hold, the budget and time limits.

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "common/core/pipeline.h"

namespace meshci::policy {

// The queued jobs: retries, then a change's cover, then those that a commit touched, and within each the small before
// the large.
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

  bool fits_now(const Job& job) const;
  // Whether the job would fit if the running jobs ended now.
  bool may_yet_fit(const Job& job) const { return used_ + job.plan.gpu_hours() <= limit_; }
  void reserve(const Job& job) { reserved_ += job.plan.gpu_hours(); }
  // If the job, which has to wait, is in a change's cover, only other such jobs may spend what it needs.
  void keep_for(const Job& job);
  std::string refusal(const Job& job) const;

 private:
  double limit_;
  double used_;
  double reserved_ = 0;
  double kept_ = 0;
};

// The names of the ready jobs that would not start, if each job ran to its time limit.
std::vector<std::string> beyond_budget(const std::vector<PlannedJob>& jobs, double gpu_hours);

// A warning with a better ci.time, if the job's latest passes came close to its limit or nowhere near it.
std::optional<Problem> suggest_time(const PlannedJob& job, const std::vector<std::chrono::microseconds>& passes);

}  // namespace meshci::policy
