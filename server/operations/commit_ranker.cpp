#include "server/operations/commit_ranker.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "server/operations/changes.h"

namespace meshci::operations {
namespace {

constexpr std::size_t kMostCodeNamed = 3;

// A commit never changes, and a night's incidents, shifts and bisections all ask about the same few. So the process
// keeps what it has read, up to a number of changes in all.
class ReadCommits {
 public:
  std::optional<TreeChanges> find(const std::string& repository, const std::string& commit) {
    const std::scoped_lock lock(mutex_);
    const auto found = known_.find({repository, commit});
    return found == known_.end() ? std::nullopt : std::optional(found->second);
  }

  // Nothing for a commit that has no parent, or has gone.
  std::optional<TreeChanges> read(const std::string& repository, const std::string& commit) {
    constexpr std::size_t kMostKept = 50'000;
    auto read = changes_between({.repository = repository, .older = commit + "^", .newer = commit});
    if (!read) return std::nullopt;
    const std::scoped_lock lock(mutex_);
    if (kept_ > kMostKept) {
      known_.clear();
      kept_ = 0;
    }
    kept_ += 1 + read->paths.size() + read->changes.size();
    return known_[{repository, commit}] = std::move(*read);
  }

 private:
  std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, TreeChanges> known_;
  std::size_t kept_ = 0;
};

// A job that only listed a folder, or might import a new file, is not known to have run any of it.
bool was_run(changes::Why why) {
  return why == changes::Why::ran || why == changes::Why::imported || why == changes::Why::opened;
}

}  // namespace

std::set<std::string> files_of(const JobPlan& job) { return {job.recipe, job.golden.value_or(job.recipe)}; }

CommitRanker::CommitRanker(const store::Store& store, const Pipeline& pipeline, Clock::time_point deadline)
    : store_(store),
      repository_(pipeline.source.tree),
      documentation_(pipeline.policy.documentation),
      deadline_(deadline) {
  for (const Job& job : pipeline.jobs) planned_from_.merge(files_of(job.plan));
}

void CommitRanker::add_run(const Job& job) {
  own_files_.merge(files_of(job.plan));
  bool& is_known = is_known_[job.plan.key()];
  const auto record = job.attempts.empty() ? std::nullopt : store_.code_records.of_attempt(job.last_attempt()->id);
  if (!record || (record->imported.empty() && record->opened.empty())) return;
  has_record_ = true;
  is_known = is_known || (job.status == JobStatus::passed && record->is_complete());
  code_.add(*record);
}

void CommitRanker::rank(SuspectCommit& commit) const {
  static ReadCommits commits;
  if (!has_record_) return;
  auto change = commits.find(repository_, commit.commit);
  if (!change && Clock::now() < deadline_) change = commits.read(repository_, commit.commit);
  if (!change) return;

  std::map<std::string, changes::Why> reached;
  for (const std::string& path : change->paths) {
    if (own_files_.contains(path) && !code_.imported.contains(path)) reached.emplace(path, changes::Why::opened);
    if (is_under_any(documentation_, path) || (planned_from_.contains(path) && !changes::is_python(path))) {
      change->passive.insert(path);
      change->data.erase(path);
    }
  }
  for (const changes::Change& one : change->changes) {
    if (const auto why = change->reach_of(one, code_))
      reached.emplace(one.name.empty() ? one.path : one.name + " in " + one.path, *why);
  }
  if (reached.empty()) {
    if (std::ranges::all_of(is_known_, [](const auto& job) { return job.second; }))
      commit.relevance = Relevance::unrelated;
    return;
  }

  std::vector<std::pair<std::string, changes::Why>> code(reached.begin(), reached.end());
  std::ranges::stable_sort(code, {}, [](const auto& one) { return one.second; });
  if (was_run(code.front().second)) {
    commit.relevance = Relevance::ran;
    std::erase_if(code, [](const auto& one) { return !was_run(one.second); });
  }
  for (std::size_t index = 0; index < std::min(code.size(), kMostCodeNamed); ++index)
    commit.code.push_back(code[index].first);
  commit.more_code = static_cast<int>(code.size() - commit.code.size());
}

}  // namespace meshci::operations
