#include "store/sql/runs.h"

#include <algorithm>

#include <fmt/core.h>

#include "common/core/json.h"

namespace meshci::store {
namespace {

// A lost attempt has a diagnosis too. One that was cancelled says nothing. CROSS JOIN fixes the order: down the
// pipelines' index, so the cost is that of the rows that are read.
constexpr const char* kRuns = R"sql(
SELECT p.id, commit_sha, p.created_at, position, j.id, a.id, variable,
       json_array(environment_id, coalesce(json_extract(slurm, '$.image'), '')), findings, diagnosis, purpose
FROM pipelines p INDEXED BY {} CROSS JOIN jobs j INDEXED BY jobs_by_recipe ON pipeline_id = p.id
CROSS JOIN attempts a ON job_id = j.id AND (a.status = 'passed' OR diagnosis IS NOT NULL)
WHERE project = ?1 AND scope = ?2 AND recipe = ?3 AND variant IS ?4 AND cluster = ?5 AND NOT dirty AND {}
)sql";

// {0} is the column that gives the order. A pipeline that is not stored yet comes after all that are.
constexpr const char* kRunsInHistory = R"sql(
(EXISTS (SELECT 1 FROM history WHERE id = p.id) OR (?11 AND purpose = 'bisection')) AND {1}
AND p.{0} <= coalesce((SELECT {0} FROM pipelines WHERE id = coalesce(?7, ?10)), 9e18)
AND (?7 IS NOT NULL OR p.id IS NOT ?10)
AND (?8 IS NULL OR json_extract(plan, '$.nodes') = ?8) AND (NOT ?9 OR a.status = 'passed')
ORDER BY p.{0} DESC, a.number DESC
)sql";

Run read_run(const Statement& row) {
  Run run;
  std::string findings;
  std::optional<std::string> diagnosis;
  row.read(run.where.pipeline, run.where.commit, run.where.time, run.where.position, run.job_id, run.attempt_id,
           run.variable, run.surroundings, findings, diagnosis, run.purpose);
  if (findings != "[]") run.findings = decode<std::vector<Finding>>(findings);
  if (diagnosis) run.diagnosis = decode<Diagnosis>(*diagnosis);
  return run;
}

}  // namespace

std::vector<Run> Runs::matching(const RunQuery& query) const {
  static const std::string on_one_branch =
      fmt::format(kRuns, "pipelines_by_position", fmt::format(kRunsInHistory, "position", "branch = ?6"));
  static const std::string on_any =
      fmt::format(kRuns, "pipelines_by_time", fmt::format(kRunsInHistory, "created_at", "?6 IS NULL"));
  Statement row =
      database_.query(query.branch ? on_one_branch : on_any, query.project, query.scope, query.key.recipe,
                      query.key.variant, query.key.cluster, query.branch, query.up_to, query.nodes,
                      static_cast<int>(query.only_passed), query.earlier_than, static_cast<int>(query.with_bisections));
  std::vector<Run> found;
  while (std::ssize(found) < query.limit && row.step()) {
    Run run = read_run(row);
    if (!query.only_unchanged || std::ranges::none_of(run.findings, &Finding::is_about_change))
      found.push_back(std::move(run));
  }
  return found;
}

std::optional<JobPlace> Runs::latest_result(const std::string& project, const std::string& branch,
                                            const std::optional<std::string>& scope, const JobKey& key) const {
  Statement row = database_.query(R"sql(
SELECT p.id, commit_sha, created_at, position, j.id
FROM history p CROSS JOIN jobs j INDEXED BY jobs_by_recipe ON pipeline_id = p.id
WHERE project = ? AND branch = ? AND scope = coalesce(?, scope) AND recipe = ? AND variant IS ? AND cluster = ?
AND NOT dirty AND j.status IN ('passed', 'failed', 'blocked') ORDER BY position DESC LIMIT 1
)sql",
                                  project, branch, scope, key.recipe, key.variant, key.cluster);
  if (!row.step()) return std::nullopt;
  JobPlace found;
  row.read(found.where.pipeline, found.where.commit, found.where.time, found.where.position, found.job_id);
  return found;
}

std::vector<Run> Runs::at_commits(const BisectionGoal& goal, const std::vector<std::string>& commits) const {
  Statement row = database_.query(fmt::format(kRuns, "pipelines_by_commit", "commit_sha = ?6 AND NOT rehearsal"));
  std::vector<Run> found;
  for (const std::string& commit : commits) {
    row.bind(goal.project, goal.scope, goal.key.recipe, goal.key.variant, goal.key.cluster, commit);
    while (row.step()) found.push_back(read_run(row));
  }
  std::ranges::sort(found, {}, &Run::attempt_id);
  return found;
}

std::vector<std::chrono::microseconds> Runs::passing_times(const Plan& plan, const JobPlan& job, int limit) const {
  Statement row = database_.query(R"sql(
SELECT a.ended_at - started_at FROM history p CROSS JOIN jobs j INDEXED BY jobs_by_recipe ON pipeline_id = p.id
CROSS JOIN attempts a ON job_id = j.id AND a.status = 'passed' AND started_at IS NOT NULL
WHERE recipe = ? AND variant IS ? AND cluster = ? AND project = ? AND scope = ? AND json_extract(plan, '$.nodes') = ?
ORDER BY p.created_at DESC LIMIT ?
)sql",
                                  job.recipe, job.variant, job.cluster, plan.project, plan.scope, job.nodes, limit);
  std::vector<std::chrono::microseconds> times;
  for (std::int64_t microseconds = 0; row.step(); times.emplace_back(microseconds)) row.read(microseconds);
  return times;
}

}  // namespace meshci::store
