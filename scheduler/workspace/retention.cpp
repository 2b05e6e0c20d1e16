#include "scheduler/workspace/workspace.h"
#include "store/sql/copies.h"

namespace meshci::workspace {

std::set<platform::Path> own_workspaces(const store::Store& store, std::int64_t id) {
  const PipelineHeader pipeline = store.pipelines.header(id).value();
  const bool is_copied = store::original_of(store.database(), id).has_value();
  std::set<platform::Path> paths;
  for (const Cluster& cluster : pipeline.clusters) {
    if (!is_copied || cluster.work_dir.empty()) paths.insert(store.state().workspace(pipeline, cluster));
  }
  return paths;
}

std::vector<std::int64_t> remove_old_snapshots(const store::Store& store, Time now) {
  constexpr std::chrono::days kSnapshotAge{7};
  std::vector<std::int64_t> ids = store.retention.with_old_snapshots(now - kSnapshotAge);
  for (const std::int64_t id : ids) std::ranges::for_each(own_workspaces(store, id), remove_snapshot_in);
  return ids;
}

}  // namespace meshci::workspace
