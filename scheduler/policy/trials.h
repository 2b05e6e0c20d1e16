#pragma once

// Which of the jobs that are turned off or in quarantine a run tries again.

#include <map>
#include <string>
#include <vector>

#include "common/core/pipeline.h"

namespace meshci::policy {

struct TrialCandidate {
  std::string name;
  double gpu_hours = 0;
  int every = 0;   // As in TrialPolicy.
  int rested = 0;  // Runs of the scope since it last ran.
  int passes = 0;  // In a row, up to now.
  int passes_needed = 1;
};

// Unless the policy says: a tenth of what the other jobs may take, or enough for the largest patient.
double trial_budget(const TrialPolicy& policy, const Plan& plan, const std::vector<TrialCandidate>& candidates);

// Why each that is not tried sits out, by name. One that has begun to pass is tried in every run until that is settled,
// and then those that have waited longest go first.
std::map<std::string, std::string> sitting_out(std::vector<TrialCandidate> candidates, double gpu_hours);

}  // namespace meshci::policy
