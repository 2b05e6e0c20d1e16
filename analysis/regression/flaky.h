#pragma once

#include <optional>
#include <vector>

#include "common/core/history.h"
#include "common/core/pipeline.h"

namespace meshci::regression {

// How many of a job's latest runs are looked at, so that one that was mended stops being flaky.
constexpr int kFlakyRuns = 60;
constexpr int kFailuresOfABreakage = 4;  // In a row.

// Nothing unless one commit, in one environment, both passed and failed for a cause other than the infrastructure.
// `runs` are one job's, newest first. The job and owner are left empty.
std::optional<Flakiness> flakiness_of(const std::vector<Run>& runs);

// How many passes in a row show that a job is fixed. One that still fails at this rate has less than one chance in
// twenty of so many.
int passes_needed(const TrialPolicy& policy, double flaky_rate);

}  // namespace meshci::regression
