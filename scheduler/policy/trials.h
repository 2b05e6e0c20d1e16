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

// The default is a tenth of the GPU-hours that the other jobs may take, or enough for the largest candidate.
double trial_budget(const TrialPolicy& policy, const Plan& plan, const std::vector<TrialCandidate>& candidates);

// For each candidate that is not tried in this run, by name, the reason. A candidate that has begun to pass is tried in
// every run until it fails or has passed often enough. After those, the candidates that have waited longest go first.
std::map<std::string, std::string> sitting_out(std::vector<TrialCandidate> candidates, double gpu_hours);

}  // namespace meshci::policy
