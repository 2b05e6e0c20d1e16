#include "scheduler/workspace/retention.h"

#include "scheduler/workspace/workspace.h"
#include "store/sql/copies.h"

namespace meshci::workspace {
namespace {

std::set<std::string> own_work_dirs(const store::Store& store, const PipelineHeader& pipeline) {
  const bool is_copied = store::original_of(store.database(), pipeline.id).has_value();
  std::set<std::string> work_dirs;
  for (const Cluster& cluster : pipeline.clusters) {
    if (!is_copied || cluster.work_dir.empty()) work_dirs.insert(store.state().work_dir(cluster));
  }
  return work_dirs;
}

}  // namespace

std::set<platform::Path> own_workspaces(const store::Store& store, std::int64_t id) {
  const PipelineHeader pipeline = store.pipelines.header(id).value();
  std::set<platform::Path> paths;
  for (const std::string& work_dir : own_work_dirs(store, pipeline))
    paths.insert(platform::Path(work_dir) / pipeline.key);
  return paths;
}

std::vector<std::int64_t> OldSnapshots::outside(const std::set<std::string>& work_dirs) const {
  std::vector<std::int64_t> ids = pipelines;
  for (const auto& [work_dir, there] : by_work_dir) {
    if (!work_dirs.contains(work_dir)) continue;
    for (const std::int64_t id : there) std::erase(ids, id);
  }
  return ids;
}

OldSnapshots old_snapshots(const store::Store& store, Time now) {
  constexpr std::chrono::days kSnapshotAge{7};
  OldSnapshots old{store.retention.with_old_snapshots(now - kSnapshotAge)};
  for (const std::int64_t id : old.pipelines) {
    for (const std::string& work_dir : own_work_dirs(store, store.pipelines.header(id).value()))
      old.by_work_dir[work_dir].push_back(id);
  }
  return old;
}

void remove_old_snapshots_in(const store::Store& store, const std::string& work_dir, const OldSnapshots& old) {
  if (!old.by_work_dir.contains(work_dir)) return;
  for (const std::int64_t id : old.by_work_dir.at(work_dir)) {
    const platform::Path path = platform::Path(work_dir) / store.pipelines.header(id).value().key;
    if (is_untidy(path)) tidy_workspace(work_dir, store.pipelines.find(id).value());
    remove_snapshot_in(path);
  }
}

}  // namespace meshci::workspace
