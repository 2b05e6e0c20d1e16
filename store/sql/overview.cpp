#include "store/sql/overview.h"

#include <algorithm>

namespace meshci::store {

std::vector<Branch> Overview::branches() const {
  // With one max(), SQLite takes the other columns from the row that has it.
  Statement row = database_.query(
      "SELECT project, scope, branch, id, max(position) FROM history GROUP BY project, scope, branch "
      "ORDER BY created_at DESC");
  std::vector<Branch> all;
  while (row.step()) {
    Branch& one = all.emplace_back();
    row.read(one.project, one.scope, one.branch, one.latest);
  }
  return all;
}

std::vector<std::int64_t> Overview::nights_up_to(const PipelineHeader& pipeline, int limit) const {
  return read_ids(database_.query(R"sql(
SELECT id FROM pipelines p WHERE project = ?2 AND scope = ?3 AND branch = ?4
AND position <= (SELECT position FROM pipelines WHERE id = ?1)
AND (id = ?1 OR EXISTS (SELECT 1 FROM history WHERE id = p.id AND whole)) ORDER BY position DESC LIMIT ?5
)sql",
                                  pipeline.id, pipeline.project, pipeline.scope, pipeline.source.branch, limit));
}

std::vector<JobInShort> Overview::jobs_of(std::int64_t pipeline_id) const {
  std::vector<JobInShort> jobs;
  Statement row = database_.query(
      "SELECT id, name, recipe, variant, cluster, status FROM jobs INDEXED BY jobs_in_short WHERE pipeline_id = ? "
      "ORDER BY id",
      pipeline_id);
  while (row.step()) {
    JobInShort& job = jobs.emplace_back();
    row.read(job.id, job.name, job.key.recipe, job.key.variant, job.key.cluster, job.status);
  }
  if (jobs.empty()) return jobs;

  Statement failure = database_.query(
      "SELECT job_id, json_extract(diagnosis, '$.category') FROM attempts INDEXED BY diagnosed_attempts "
      "WHERE diagnosis IS NOT NULL AND job_id BETWEEN ? AND ? ORDER BY job_id, id",
      jobs.front().id, jobs.back().id);
  for (std::pair<std::int64_t, Category> one; failure.step();) {
    failure.read(one.first, one.second);
    const auto job = std::ranges::lower_bound(jobs, one.first, {}, &JobInShort::id);
    if (job->id == one.first) job->cause = one.second;
  }
  return jobs;
}

std::pair<std::string, std::string> Overview::owner_and_stage(std::int64_t job_id) const {
  Statement row = database_.query(
      "SELECT json_extract(plan, '$.owner'), json_extract(plan, '$.stage') FROM jobs WHERE id = ?", job_id);
  std::pair<std::string, std::string> found;
  if (row.step()) row.read(found.first, found.second);
  return found;
}

std::set<JobKey> Overview::ever_failed(const std::string& project) const {
  Statement row = database_.query(
      "SELECT DISTINCT recipe, variant, cluster FROM attempts INDEXED BY diagnosed_attempts "
      "CROSS JOIN jobs j ON j.id = job_id CROSS JOIN pipelines p ON p.id = pipeline_id "
      "WHERE diagnosis IS NOT NULL AND project = ?",
      project);
  std::set<JobKey> keys;
  for (JobKey key; row.step(); keys.insert(key)) row.read(key.recipe, key.variant, key.cluster);
  return keys;
}

Overview::Hosts Overview::hosts(const std::string& project, Time since, Time now) const {
  const Transaction snapshot(database_, Transaction::Kind::read);
  Hosts hosts;
  Hosts::key_type key;
  Statement row = database_.query(R"sql(
SELECT cluster, host.value, count(*), count(diagnosis)
FROM attempts a CROSS JOIN jobs j ON j.id = job_id CROSS JOIN pipelines p ON p.id = pipeline_id
CROSS JOIN json_each(placement, '$.hosts') host
WHERE a.ended_at >= ? AND a.status != 'cancelled' AND project = ? GROUP BY 1, 2
)sql",
                                  since, project);
  for (HostRecord record; row.step(); hosts[key] = record)
    row.read(key.first, key.second, record.attempts, record.failed);

  Statement blame = database_.query(R"sql(
SELECT cluster, host.value, p.id, name, number, a.ended_at, json_extract(diagnosis, '$.category'),
       json_extract(diagnosis, '$.summary')
FROM attempts a CROSS JOIN jobs j ON j.id = job_id CROSS JOIN pipelines p ON p.id = pipeline_id
CROSS JOIN json_each(diagnosis, '$.hosts') host
WHERE a.ended_at >= ? AND diagnosis IS NOT NULL AND project = ? ORDER BY a.ended_at DESC
)sql",
                                    since, project);
  for (HostFailure one; blame.step(); hosts[key].blamed.push_back(one))
    blame.read(key.first, key.second, one.pipeline, one.job, one.attempt, one.time, one.category, one.summary);

  Statement excluded = database_.query(
      "SELECT cluster, host, until, reason FROM exclusions JOIN pipelines p ON p.id = pipeline_id "
      "WHERE until > ? AND project = ? ORDER BY until",
      now, project);
  for (Exclusion one{.project = project}; excluded.step(); hosts[{one.cluster, one.host}].exclusion = one)
    excluded.read(one.cluster, one.host, one.until, one.reason);
  return hosts;
}

}  // namespace meshci::store
