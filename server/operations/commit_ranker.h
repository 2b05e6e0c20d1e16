#pragma once

#include <chrono>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "common/core/code_record.h"
#include "common/core/pipeline.h"
#include "common/core/suspects.h"
#include "store/sql/store.h"

namespace meshci::operations {

// Says how single commits bear on some jobs, by what their runs on either side of those commits ran. The later run
// counts even if it failed, since only it can show the code that the commits added.
class CommitRanker {
 public:
  using Clock = std::chrono::steady_clock;
  // Reading a commit takes a few processes. Those that are not read in this time stay unknown.
  static constexpr std::chrono::seconds kPatience{30};

  // `pipeline` gives the repository, and says which files are documentation and recipes.
  CommitRanker(const store::Store& store, const Pipeline& pipeline, Clock::time_point deadline);

  void add_run(const Job& job);

  // Sets its relevance and its code, from what it changed since its first parent.
  void rank(SuspectCommit& commit) const;

 private:
  const store::Store& store_;
  std::string repository_;
  std::vector<std::string> documentation_;
  std::set<std::string> planned_from_;  // The recipes and golden files of all the pipeline's jobs.
  Clock::time_point deadline_;

  CodeRecord code_;
  std::set<std::string> own_files_;  // The recipes and golden files of the jobs that were added.
  std::map<JobKey, bool> is_known_;  // Whether one of its runs passed with a complete record.
  bool has_record_ = false;
};

// The recipe, and the golden file if there is one.
std::set<std::string> files_of(const JobPlan& job);

}  // namespace meshci::operations
