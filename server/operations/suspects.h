#pragma once

// The commits between two runs, ranked by the code that the jobs ran.

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/core/bisection.h"
#include "common/core/morning.h"
#include "common/core/suspects.h"
#include "common/platform/git.h"
#include "server/operations/commit_ranker.h"
#include "store/sql/store.h"

namespace meshci::operations {

// One finder serves one answer: it reads each pipeline and range once, and all its work shares one time limit.
class SuspectFinder {
 public:
  explicit SuspectFinder(const store::Store& store) : store_(store) {}

  // Both are stored pipelines. Nothing if git lacks either's commit. Without jobs, every commit is unknown.
  std::optional<Suspects> between(std::int64_t earlier, std::int64_t later, const std::vector<std::string>& jobs);

 private:
  const Pipeline& pipeline(std::int64_t id);

  const store::Store& store_;
  CommitRanker::Clock::time_point deadline_ = CommitRanker::Clock::now() + CommitRanker::kPatience;
  std::map<std::int64_t, Pipeline> pipelines_;
  std::map<std::pair<std::int64_t, std::int64_t>, std::optional<platform::GitLog>> logs_;
};

// history::morning_after, with the suspects of its open incidents and its shifts.
Morning morning_report(const store::Store& store, const Pipeline& pipeline, const std::optional<std::string>& owner);

// Those of a bisection's commits that changed code which its job ran at either end. The older end is first.
std::vector<std::string> likely_commits(const store::Store& store, const BisectionGoal& goal,
                                        const std::vector<std::string>& commits);

// self_check.cpp
// Those of a night's jobs that its commits since their records would not have selected, had they been a pull request.
std::set<std::string> unselected_among(const store::Store& store, const Pipeline& night,
                                       const std::vector<const Job*>& jobs);

}  // namespace meshci::operations
