#pragma once

#include "common/core/bisection.h"
#include "common/core/history.h"
#include "store/sql/tables.h"

namespace meshci::store {

// Which of one job's runs in the history are meant. What is unset does not matter.
struct RunQuery {
  std::string project;
  std::string scope;
  JobKey key;
  std::optional<std::string> branch;  // Across branches, which have no common order of commits, times decide.
  std::optional<std::int64_t> up_to;  // A pipeline.
  std::optional<int> nodes;
  bool only_passed = false;
  int limit = 1;
  bool only_unchanged = false;               // Leaves out runs with a finding about a change.
  std::optional<std::int64_t> earlier_than;  // A pipeline. It counts only without `up_to`.
  bool with_bisections = false;              // Adds the runs of the branch's bisections, which are not history.

  // These three are on the pipeline's branch: its latest runs, those before the pipeline, and those with it too.
  static RunQuery latest(const PipelineHeader& pipeline, const JobKey& key, int limit) {
    return {pipeline.project, pipeline.scope, key, pipeline.source.branch, {}, {}, false, limit};
  }
  static RunQuery before(const PipelineHeader& pipeline, const JobKey& key, int limit) {
    RunQuery query = latest(pipeline, key, limit);
    query.earlier_than = pipeline.id;
    return query;
  }
  static RunQuery through(const PipelineHeader& pipeline, const JobKey& key, int limit) {
    RunQuery query = latest(pipeline, key, limit);
    query.up_to = pipeline.id;
    return query;
  }
};

// One job of one pipeline.
struct JobPlace {
  Milestone where;
  std::int64_t job_id = 0;
};

// One job across pipelines.
class Runs : public Tables {
 public:
  std::vector<Run> matching(const RunQuery& query) const;  // Newest first.
  // Returns the job's newest result in the branch's history that is passed, failed or blocked. Partial runs count.
  std::optional<JobPlace> latest_result(const std::string& project, const std::string& branch,
                                        const std::optional<std::string>& scope, const JobKey& key) const;
  // Returns the runs at any of these commits, whatever their branch and purpose, oldest first.
  std::vector<Run> at_commits(const BisectionGoal& goal, const std::vector<std::string>& commits) const;
  // Returns how long the job's latest passes took, in this scope and at this size.
  std::vector<std::chrono::microseconds> passing_times(const Plan& plan, const JobPlan& job, int limit) const;
  // The job's series on the pipeline's branch and scope, each with its last `limit` points up to that pipeline.
  std::vector<Series> series_of(const PipelineHeader& pipeline, const JobKey& key, int limit) const;
  // Where the job failed there, from the position `first` up to that pipeline. Newest first.
  std::vector<JobPlace> failures_of(const PipelineHeader& pipeline, const JobKey& key, std::int64_t first,
                                    int limit) const;
};

}  // namespace meshci::store
