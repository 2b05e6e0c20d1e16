#pragma once

// One job's metrics, run by run, with the runs that failed.

#include <optional>
#include <string>
#include <vector>

#include "store/sql/store.h"

namespace meshci::history {

struct RunFailure {
  Category category = Category::unknown;
  std::string summary;
  std::optional<Excused> excused;
  // What a run that stopped early had reached. These are in no series, so they move no baseline or change point.
  Measurements reached;
};

struct JobRun {
  Milestone where;
  std::optional<RunFailure> failure;
};

struct JobHistory {
  std::vector<Series> series;  // Of the runs that trained to their end.
  std::vector<JobRun> runs;    // Those, and the ones that failed. Oldest first.
};

// It has the last `limit` points of each series up to the pipeline, and at most as many failures among and after them.
JobHistory job_history(const store::Store& store, const PipelineHeader& pipeline, const JobKey& key, int limit);

}  // namespace meshci::history
