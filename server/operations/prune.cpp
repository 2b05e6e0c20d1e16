#include "server/operations/prune.h"

#include <sys/stat.h>

#include <set>

#include "common/platform/files.h"
#include "common/platform/hung_folder.h"
#include "scheduler/workspace/retention.h"

namespace meshci::operations {
namespace {

// No export or snapshot takes this long to make.
constexpr std::chrono::days kLeftoverAge{1};

std::set<platform::Path> log_files(const store::Store& store, std::int64_t id) {
  const Pipeline pipeline = store.pipelines.find(id).value();
  std::set<platform::Path> paths;
  for (const Job& job : pipeline.jobs) {
    for (const Attempt& attempt : job.attempts) {
      paths.insert({store.state().log(attempt.key), store.state().dumps(attempt.key)});
    }
  }
  return paths;
}

// Exports, and workspaces whose pipelines were never stored.
std::set<platform::Path> leftovers(const store::Store& store, Time now) {
  std::error_code error;
  std::vector<platform::Path> folders = platform::entries_of(store.state().default_work_dir());
  std::erase_if(folders, [&](const platform::Path& folder) {
    const bool has_only_a_snapshot =
        exists(folder / "checkout", error) && !exists(folder / "jobs", error) && !exists(folder / "output", error);
    return !has_only_a_snapshot || store.retention.knows_key(folder.filename());
  });
  std::ranges::move(platform::entries_of(store.state().exports()), std::back_inserter(folders));
  std::erase_if(folders, [&](const platform::Path& folder) {
    struct stat about{};
    return ::lstat(folder.c_str(), &about) != 0 || !S_ISDIR(about.st_mode) ||
           Time(std::chrono::seconds(about.st_mtime)) > now - kLeftoverAge;
  });
  return {folders.begin(), folders.end()};
}

std::int64_t bytes_under(const platform::Path& path) {
  struct stat about{};
  if (::lstat(path.c_str(), &about) != 0) return 0;
  if (!S_ISDIR(about.st_mode)) return about.st_size;
  std::int64_t bytes = 0;
  for (const platform::Path& entry : platform::entries_of(path)) bytes += bytes_under(entry);
  return bytes;
}

bool is_absent(const platform::Path& path) {
  std::error_code ignored;
  return symlink_status(path, ignored).type() == std::filesystem::file_type::not_found;
}

struct Removal {
  bool found_some = false;
  bool is_gone = true;
};

Removal remove_paths(const std::set<platform::Path>& paths, bool dry_run, Pruned& pruned) {
  Removal removal{.is_gone = !dry_run};
  for (const platform::Path& path : paths) {
    if (is_absent(path)) continue;
    removal.found_some = true;
    pruned.bytes += bytes_under(path);
    if (dry_run) continue;
    platform::remove_tree(path);
    if (is_absent(path)) continue;
    removal.is_gone = false;
    pruned.bytes -= bytes_under(path);
    pruned.left.push_back(path);
  }
  return removal;
}

Removal remove_workspaces(const std::set<platform::Path>& paths, bool dry_run, Pruned& pruned) {
  const auto hangs = [](const platform::Path& path) { return !platform::folder_answers(path.parent_path()); };
  const auto hung = std::ranges::find_if(paths, hangs);
  if (hung == paths.end()) return remove_paths(paths, dry_run, pruned);
  pruned.left.push_back(*hung);
  return {.is_gone = false};
}

void remove_old_snapshots(const store::Store& store, Time now) {
  const workspace::OldSnapshots old = workspace::old_snapshots(store, now);
  std::set<std::string> hung;
  for (const auto& [work_dir, ids] : old.by_work_dir) {
    if (platform::folder_answers(work_dir)) {
      workspace::remove_old_snapshots_in(store, work_dir, old);
    } else {
      hung.insert(work_dir);
    }
  }
  store.retention.mark_snapshots_removed(old.outside(hung));
}

}  // namespace

// Files go before their rows, since on a full disk it takes room to write a row.
Pruned prune(const store::Store& store, const PruneRequest& request, Time now) {
  const auto limit = [&](std::optional<std::chrono::days> age) { return age ? now - *age : Time(); };
  Pruned pruned;
  for (const std::int64_t id : store.retention.with_old_files(limit(request.files), request.only_served_files)) {
    if (request.should_stop()) return pruned;
    const auto [found_some, is_gone] = remove_workspaces(workspace::own_workspaces(store, id), request.dry_run, pruned);
    if (found_some) pruned.files.push_back(id);
    if (is_gone) store.retention.mark_files_removed(id);
  }
  for (const std::int64_t id : store.retention.with_old_logs(limit(request.logs))) {
    if (request.should_stop()) return pruned;
    const auto [found_some, is_gone] = remove_paths(log_files(store, id), request.dry_run, pruned);
    if (found_some) pruned.logs.push_back(id);
    if (is_gone) store.retention.forget_logs(id);
  }
  remove_paths(leftovers(store, now), request.dry_run, pruned);
  if (!request.dry_run) remove_old_snapshots(store, now);
  return pruned;
}

}  // namespace meshci::operations
