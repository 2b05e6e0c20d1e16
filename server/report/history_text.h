#pragma once

#include <string>
#include <vector>

#include "common/core/diff.h"
#include "common/core/history.h"
#include "server/report/outline.h"
#include "server/report/text.h"
#include "store/history/job_history.h"

namespace meshci::report {

// The findings of a pipeline's jobs that passed.
std::string warnings_text(const Pipeline& pipeline, const Review& review, Style style);

// What `meshci compare` says.
std::string comparison_text(const std::vector<Finding>& findings, std::size_t steps, Style style);

std::string acceptances_text(const std::vector<Acceptance>& acceptances, Style style);
// What accepting has done for a job that has no golden file.
std::string baseline_text(const std::string& job);

// Lists the confirmed shifts, and then separately the suspects and the drifts.
std::string shifts_text(const std::vector<Shift>& shifts, Style style);

std::string flaky_text(const std::vector<FlakyJob>& jobs, Style style);

// One row a pipeline, and one column a metric.
std::string history_text(const history::JobHistory& history, Style style);

std::string environment_text(const Attempt& attempt, const Environment& environment, Style style);

std::string quarantines_text(const std::vector<Quarantine>& quarantines, Time now, Style style);

// diff_text.cpp
// The paragraph for a pull request. Of many jobs, those that came out the same are only counted.
std::string diff_text(const Diff& diff, Medium medium);

}  // namespace meshci::report
