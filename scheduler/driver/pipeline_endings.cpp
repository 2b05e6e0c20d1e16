#include "scheduler/driver/pipeline_endings.h"

#include <algorithm>

#include "scheduler/workspace/workspace.h"
#include "store/history/incidents.h"

namespace meshci::driver {
namespace {

// How long a pipeline that nobody has cancelled waits for a work_dir of its own that hangs.
constexpr std::chrono::seconds kTidyPatience{30};
// A ping can miss a file system that hangs only in part.
constexpr std::chrono::minutes kLongestTidying{10};

}  // namespace

bool PipelineEndings::advance(const Snapshot& running, const policy::EndPipeline& move,
                              const BackgroundTasks::Hangs& hangs, Time now) {
  const Pipeline& pipeline = *move.pipeline;
  if (!endings_.contains(pipeline.id)) {
    Ending& ending = endings_[pipeline.id] = {now, workspace::old_snapshots(store_, now)};
    for (const Cluster& cluster : pipeline.clusters) ending.untidy.insert(store_.state().work_dir(cluster));
    for (const auto& [work_dir, ids] : ending.old.by_work_dir) ending.untidy.insert(work_dir);
  }
  const Ending& ending = endings_.at(pipeline.id);
  bool must_wait = false;
  for (const std::string& work_dir : ending.untidy)
    must_wait = advance_tidying(running, pipeline, work_dir, hangs) || must_wait;
  if (must_wait && now < ending.at + kLongestTidying) return false;
  store_.retention.mark_snapshots_removed(ending.old.outside(ending.untidy));
  history::keep_ledger(store_, pipeline);
  store_.pipelines.end(pipeline.id, move.status, ending.at);
  endings_.erase(pipeline.id);
  return true;
}

// Returns whether the pipeline must wait for it.
bool PipelineEndings::advance_tidying(const Snapshot& running, const Pipeline& pipeline, const std::string& work_dir,
                                      const BackgroundTasks::Hangs& hangs) {
  const auto is_here = [&](const Cluster& cluster) { return store_.state().work_dir(cluster) == work_dir; };
  const bool is_own = std::ranges::any_of(pipeline.clusters, is_here);
  if (const auto hang = hangs.find(work_dir); hang != hangs.end())
    return is_own && !pipeline.cancel_requested_at && hang->second < kTidyPatience;

  const auto is_being_cleared = [&](const Job& job) {
    return !job.attempts.empty() && tasks_.is_busy(job.last_attempt()->key) && is_here(pipeline.cluster_of(job));
  };
  const std::string subject = "tidy " + work_dir;  // One at a time, since two would remove the same old snapshots.
  if (tasks_.is_busy(subject) || std::ranges::any_of(pipeline.jobs, is_being_cleared)) return true;
  tasks_.start({work_dir}, subject,
               [this, owner = running, own = &pipeline, is_own, work_dir,
                old = endings_.at(pipeline.id).old](const store::Store& reader) -> BackgroundTasks::Completion {
                 if (is_own) workspace::tidy_workspace(work_dir, *own);
                 workspace::remove_old_snapshots_in(reader, work_dir, old);
                 return [this, id = own->id, work_dir] {
                   if (endings_.contains(id)) endings_.at(id).untidy.erase(work_dir);
                   has_progress_ = true;
                 };
               });
  return true;
}

}  // namespace meshci::driver
