#include <algorithm>
#include <set>

#include "common/platform/git.h"
#include "store/sql/timeline.h"

namespace meshci::store {
namespace {

struct CommitRun {
  std::int64_t pipeline = 0;
  std::string commit;
  std::optional<Time> committed_at;
};

// Newest first.
std::vector<CommitRun> commits_run(const Database& database, const PipelineHeader& pipeline) {
  Statement row = database.query(
      "SELECT id, commit_sha, committed_at FROM history WHERE project = ? AND branch = ? AND NOT dirty "
      "ORDER BY position DESC",
      pipeline.project, pipeline.source.branch);
  std::vector<CommitRun> runs;
  while (row.step()) {
    CommitRun& run = runs.emplace_back();
    row.read(run.pipeline, run.commit, run.committed_at);
  }
  return runs;
}

std::optional<Time> commit_time(const Source& source) {
  const auto text =
      platform::git(source.tree, {"log", "-1", "--no-show-signature", "--format=%ct", source.commit.c_str(), "--"});
  constexpr std::size_t kMostDigits = 11;  // More would not fit in a Time.
  if (!text || text->empty() || text->size() > kMostDigits) return std::nullopt;
  return Time(std::chrono::seconds(std::strtoll(text->c_str(), nullptr, 10)));
}

// After a reset or a forced push, the branch's head is an older commit. A clone that is merely behind lacks the newer
// one, or has it on a remote's copy of the branch.
bool was_reset(const Source& source, const std::string& newest) {
  const std::string own = "refs/heads/" + source.branch;
  const std::string remote = "refs/remotes/*/" + source.branch;
  return platform::git(source.tree, {"show-ref", "--verify", "--hash", "--", own.c_str()}) == source.commit &&
         platform::git(source.tree, {"for-each-ref", "--contains", newest.c_str(), remote.c_str()}) == "";
}

}  // namespace

Slot find_slot(const Database& database, const PipelineHeader& pipeline) {
  const Source& source = pipeline.source;
  if (!source.makes_history() || source.commit.empty()) return {};
  Slot slot{.committed_at = commit_time(source)};
  const std::vector<CommitRun> runs = commits_run(database, pipeline);
  if (runs.empty() || runs.front().commit == source.commit) return slot;
  const std::string& newest = runs.front().commit;
  const std::string base = platform::git_merge_base(source.tree, source.commit, newest);
  if (base == newest || was_reset(source, newest)) return slot;

  const bool has_run = std::ranges::count(runs, source.commit, &CommitRun::commit) > 0;
  std::set<std::string> newer;
  if (!has_run && base == source.commit) {
    for (platform::GitCommit& one : platform::git_range(source.tree, source.commit, newest))
      newer.insert(std::move(one.hash));
  }
  const auto is_later = [&](const CommitRun& run) {
    if (has_run) return run.commit != source.commit;
    // Dates decide only what ancestry does not, as in a shallow clone.
    return newer.contains(run.commit) ||
           (slot.committed_at && run.committed_at > slot.committed_at &&
            platform::git_merge_base(source.tree, run.commit, source.commit) != run.commit);
  };
  for (const CommitRun& run : runs) {
    if (!is_later(run)) break;
    slot.before = run.pipeline;
  }
  return slot;
}

void take_slot(const Database& database, const PipelineHeader& pipeline, std::int64_t id, const Slot& slot) {
  const std::string& branch = pipeline.source.branch;
  const std::int64_t position =
      read_ids(database.query("SELECT coalesce((SELECT position FROM pipelines WHERE id = ?), max(position) + 1) "
                              "FROM pipelines WHERE project = ? AND branch = ?",
                              slot.before, pipeline.project, branch))
          .at(0);
  database.run("DELETE FROM ledgers WHERE project = ? AND branch = ? AND position >= ?", pipeline.project, branch,
               position);
  database.run("UPDATE pipelines SET position = position + 1 WHERE project = ? AND branch = ? AND position >= ?",
               pipeline.project, branch, position);
  database.run("UPDATE pipelines SET position = ?, committed_at = ? WHERE id = ?", position, slot.committed_at, id);
}

}  // namespace meshci::store
