#pragma once

// Chooses the earlier runs that a job is held to.

#include <optional>
#include <string>
#include <vector>

#include "analysis/regression/baseline.h"
#include "common/core/pipeline.h"
#include "common/core/plan.h"
#include "common/core/step.h"
#include "store/sql/store.h"

namespace meshci::history {

// job_setup.cpp: What a job's numbers may rightly change with. Its code and its software are no part of that: they are
// what is tested.

struct JobSetup {
  JobPlan plan;
  Work work;
  std::string gpu;             // Empty if it is not known.
  std::string tried_variable;  // "NAME=value", where a bisection over values set one.
};

// Why an earlier run is no standard for a later one.
struct Restart {
  const char* cause = "";    // "baseline", "size", "cluster", "gpu", "recipe" or "golden".
  std::string reason;        // "its size changed from 2 to 4 ranks"
  bool keeps_steps = false;  // The change does not explain a run without steps.
};

std::optional<Restart> change_between(const JobSetup& earlier, const JobSetup& later);

// The runs of a job, on one branch, that had its recipe, size and GPU.
struct EarlierRuns {
  std::vector<Curves> good;    // Newest first.
  std::vector<Curves> passed;  // Oldest first, with an empty one where new numbers were accepted.
  // Where there is no good run, and the latest standard had steps: what has changed since, and that run's curves.
  std::optional<Restart> restart;
  Curves before_restart;

  regression::Baseline baseline_of(std::size_t phase) const;
};

// Returns the runs before the pipeline. For a pull request they are the base branch's.
EarlierRuns earlier_runs_of(const store::Store& store, const PipelineHeader& pipeline, const Job& job,
                            const Attempt& attempt, const Work& work);

// The passed runs that show the noise between two runs, of which this is the first. Where its branch had few by then,
// the latest count too.
std::vector<Curves> runs_around(const store::Store& store, const PipelineHeader& pipeline, const Job& job);

std::vector<Curve> phase_of_each(const std::vector<Curves>& runs, std::size_t phase);

}  // namespace meshci::history
