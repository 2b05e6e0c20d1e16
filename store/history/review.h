#pragma once

// What history has to say of one pipeline's failures and findings.

#include <optional>
#include <vector>

#include "common/core/history.h"
#include "store/sql/store.h"

namespace meshci::history {

Review review_of(const store::Store& store, const Pipeline& pipeline);
Review review_of_jobs(const store::Store& store, const Pipeline& pipeline);  // This leaves out the incidents.

// A job that has an attempt, and where it ran.
struct JobAt {
  const Job& job;
  Milestone where;
  bool dirty = false;
};
Contrast contrast_between(const store::Store& store, const JobAt& before, const JobAt& after);

// Returns the latest run before this pipeline that passed. With `by_its_numbers`, no number may have changed in it.
std::optional<Run> last_good_run(const store::Store& store, const PipelineHeader& pipeline, const JobKey& key,
                                 bool by_its_numbers);

// Judges by the runs that are asked for, and by the branch's bisections, since they repeat commits.
std::optional<Flakiness> flakiness_of(const store::Store& store, store::RunQuery query);

// Returns a pipeline's flaky jobs, the worst first, as they stood when the next run of its branch and scope began.
std::vector<FlakyJob> flaky_jobs(const store::Store& store, const Pipeline& pipeline);

// shifts.cpp
// How many of a metric's latest runs a night looks at, so that a night costs the same however long the history is.
constexpr int kRecentRuns = 120;

// The changes in the last `runs` of each metric of this pipeline's jobs, on its branch and up to it. Newest first.
std::vector<Shift> shifts_up_to(const store::Store& store, const Pipeline& pipeline, int runs);

// Adds to the shift what changed between its two runs.
void explain(const store::Store& store, const PipelineHeader& pipeline, Shift& shift);

}  // namespace meshci::history
