#pragma once

// How near a job that is turned off or in quarantine is to counting as fixed.

#include <vector>

#include "common/core/morning.h"
#include "store/sql/store.h"

namespace meshci::history {

// One job's runs on a branch, up to and including a pipeline.
class PassStreak {
 public:
  PassStreak(const store::Store& store, const PipelineHeader& pipeline, const JobKey& key);

  const Run* last_run() const { return runs_.empty() ? nullptr : &runs_.front(); }
  int passes_needed() const { return passes_needed_; }

  // Counts the passes in a row since the quarantine began. With no quarantine, it counts since the job was turned off.
  int passes(const Quarantine* quarantine) const;

 private:
  const store::Store& store_;
  std::vector<Run> runs_;
  int passes_needed_;
};

// Every such job, as it stands after this pipeline.
std::vector<QuarantinedJob> quarantined_jobs_after(const store::Store& store, const Pipeline& pipeline);

}  // namespace meshci::history
