// Holds the choice of a pull request's jobs to what the nights find. It asks what choice.cpp asks, of stored jobs.

#include <algorithm>
#include <map>

#include "server/operations/changes.h"
#include "server/operations/claims.h"
#include "server/operations/job_records.h"
#include "server/operations/suspects.h"
#include "store/history/code_records.h"

namespace meshci::operations {
namespace {

class SelfCheck {
 public:
  SelfCheck(const store::Store& store, const Pipeline& night)
      : store_(store),
        night_(night),
        comparison_{.repository = night.source.tree,
                    .newer = night.source.commit,
                    .documentation = night.policy.documentation} {
    std::vector<JobKey> keys;
    keys.reserve(night.jobs.size());
    for (const Job& job : night.jobs) {
      keys.push_back(job.plan.key());
      comparison_.planned_from.merge(files_of(job.plan));
    }
    const std::int64_t position = store.timeline.milestone(night.id).position;
    runs_ = history::latest_records(store, night.project, night.source.branch, night.scope, keys, position - 1);
    for (const auto& entry : runs_) comparison_.records.push_back(entry.second.record.get());
  }

  // A job is also selected with the job that it follows, and with one that follows it.
  bool would_leave_out(const Job& job) {
    // At its record's own commit, no commit can be the cause.
    const auto run = runs_.find(job.plan.key());
    if (run == runs_.end() || run->second.where.commit == night_.source.commit) return false;
    return std::ranges::none_of(night_.jobs, [&](const Job& other) {
      const bool follows_it = other.plan.needs == job.plan.name && !other.attempts.empty();
      return (other.id == job.id || job.plan.needs == other.plan.name || follows_it) && selects(other);
    });
  }

 private:
  bool selects(const Job& job) {
    const auto found = runs_.find(job.plan.key());
    if (found == runs_.end()) return true;
    const history::RecordedRun& run = found->second;
    const Work work = store_.jobs.work_of(job.id);
    if (!is_same_work(job.plan, work, store_, run.job_id)) return true;
    const TreeChanges* change = since(run.where.commit);
    if (change == nullptr || change->first_to_reach(*run.record) != nullptr) return true;
    const std::set<std::string> own = files_of(job.plan);
    return std::ranges::any_of(change->paths, [&](const std::string& path) {
      if (run.record->imported.contains(path)) return false;
      return own.contains(path) ||
             (change->passive.contains(path) && !changes::is_python(path) && names_file(work, path));
    });
  }

  // Null if git does not have the commit, or too many have been read.
  const TreeChanges* since(const std::string& commit) {
    constexpr std::size_t kMostRanges = 8;
    const auto [entry, is_new] = ranges_.try_emplace(commit);
    if (is_new && ranges_.size() <= kMostRanges) {
      comparison_.older = commit;
      if (auto found = changes_between(comparison_)) entry->second = std::move(*found);
    }
    return entry->second ? &*entry->second : nullptr;
  }

  const store::Store& store_;
  const Pipeline& night_;
  Comparison comparison_;
  std::map<JobKey, history::RecordedRun> runs_;
  std::map<std::string, std::optional<TreeChanges>> ranges_;
};

}  // namespace

std::set<std::string> unselected_among(const store::Store& store, const Pipeline& night,
                                       const std::vector<const Job*>& jobs) {
  if (jobs.empty()) return {};
  SelfCheck check(store, night);
  std::set<std::string> unselected;
  for (const Job* job : jobs) {
    if (check.would_leave_out(*job)) unselected.insert(job->plan.name);
  }
  return unselected;
}

}  // namespace meshci::operations
