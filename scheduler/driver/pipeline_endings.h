#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>

#include "scheduler/driver/attempts.h"
#include "scheduler/policy/moves.h"
#include "scheduler/workspace/retention.h"

namespace meshci::driver {

// Ends the pipelines whose jobs have all ended. First it tidies their workspaces and removes old snapshots, with one
// task for each work_dir. One that hangs is left out, and is tidied with the old snapshots at a later time.
class PipelineEndings {
 public:
  PipelineEndings(store::Store& store, BackgroundTasks& tasks) : store_(store), tasks_(tasks) {}

  // Call this on every tick, until it returns that the pipeline has ended. `move` points into `running`.
  bool advance(const Snapshot& running, const policy::EndPipeline& move, const BackgroundTasks::Hangs& hangs, Time now);
  // Whether a work_dir has been tidied since the last call, so that another tick has something to do at once.
  bool take_progress() { return std::exchange(has_progress_, false); }

 private:
  struct Ending {
    Time at;
    workspace::OldSnapshots old;
    std::set<std::string> untidy;  // work_dirs.
  };

  bool advance_tidying(const Snapshot& running, const Pipeline& pipeline, const std::string& work_dir,
                       const BackgroundTasks::Hangs& hangs);

  store::Store& store_;
  BackgroundTasks& tasks_;
  std::map<std::int64_t, Ending> endings_;
  bool has_progress_ = false;
};

}  // namespace meshci::driver
