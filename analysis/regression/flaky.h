#pragma once

#include <optional>
#include <vector>

#include "common/core/history.h"
#include "common/core/pipeline.h"

namespace meshci::regression {

// Only this many of a job's latest runs count, so that a job that was fixed stops being flaky.
constexpr int kFlakyRuns = 60;
constexpr int kFailuresOfABreakage = 4;  // This many failures in a row are a breakage.

// Returns nothing unless one commit, in one environment, both passed and failed for a cause other than the
// infrastructure. `runs` are one job's, newest first. The result's job and owner are left empty.
std::optional<Flakiness> flakiness_of(const std::vector<Run>& runs);

// Returns how many passes in a row show that a job is fixed. A job that still fails at `flaky_rate` has less than one
// chance in twenty of passing so often.
int passes_needed(const TrialPolicy& policy, double flaky_rate);

}  // namespace meshci::regression
