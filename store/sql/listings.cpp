#include "store/sql/listings.h"

namespace meshci::store {

std::vector<std::int64_t> Listings::pipelines(const PipelineFilter& filter, std::int64_t before, int limit) const {
  return read_ids(database_.query(R"sql(
SELECT id FROM pipelines WHERE id < ?1 AND project = coalesce(?2, project) AND scope = coalesce(?3, scope)
AND branch = coalesce(?4, branch) AND status = coalesce(?5, status)
AND (?7 IS NULL OR ?7 IN (commit_sha, json_extract(started_by, '$.pull_head')))
AND (?6 IS NULL OR purpose = ?6) AND (?8 IS NULL OR json_extract(started_by, '$.pull_request') = ?8)
ORDER BY id DESC LIMIT ?9
)sql",
                                  before, filter.line.project, filter.line.scope, filter.line.branch, filter.status,
                                  filter.purpose, filter.commit, filter.pull_request, limit));
}

std::vector<std::int64_t> Listings::jobs(std::int64_t pipeline_id, const JobFilter& filter, std::int64_t after,
                                         int limit) const {
  return read_ids(database_.query(R"sql(
SELECT id FROM jobs INDEXED BY jobs_in_short WHERE pipeline_id = ?1 AND id > ?2 AND status = coalesce(?3, status)
AND cluster = coalesce(?4, cluster) AND (?5 IS NULL OR json_extract(plan, '$.owner') = ?5)
AND (?6 IS NULL OR ?6 = (SELECT json_extract(diagnosis, '$.category') FROM attempts WHERE job_id = jobs.id
                         ORDER BY number DESC LIMIT 1))
AND (?8 IS NULL OR ?8 IN (SELECT json_extract(diagnosis, '$.signature') FROM attempts WHERE job_id = jobs.id))
ORDER BY id LIMIT ?7
)sql",
                                  pipeline_id, after, filter.status, filter.cluster, filter.owner, filter.category,
                                  limit, filter.signature));
}

std::map<JobStatus, int> Listings::job_counts(std::int64_t pipeline_id) const {
  // Most jobs pass, and leaving those out of the grouping saves sorting them.
  Statement row = database_.query(
      "SELECT status, count(*) FROM jobs INDEXED BY jobs_in_short WHERE pipeline_id = ?1 AND status != 'passed' "
      "GROUP BY status UNION ALL "
      "SELECT 'passed', count(*) FROM jobs INDEXED BY jobs_in_short WHERE pipeline_id = ?1 AND status = 'passed'",
      pipeline_id);
  std::map<JobStatus, int> counts;
  for (std::pair<JobStatus, int> entry; row.step(); counts.insert(entry)) row.read(entry.first, entry.second);
  return counts;
}

std::map<JobStatus, int> Listings::running_job_counts() const {
  std::map<JobStatus, int> all;
  for (const std::int64_t id : read_ids(database_.query("SELECT id FROM pipelines WHERE status = 'running'"))) {
    for (const auto& [status, count] : job_counts(id)) all[status] += count;
  }
  return all;
}

Listings::Attempts Listings::attempts_of(std::int64_t job_id) const {
  Statement row = database_.query(
      "SELECT j.status, a.id, key FROM jobs j LEFT JOIN attempts a ON job_id = j.id WHERE j.id = ? ORDER BY number",
      job_id);
  Attempts found;
  for (std::pair<std::int64_t, std::string> one; row.step();) {
    row.read(found.status, one.first, one.second);
    if (one.first != 0) found.all.push_back(one);
  }
  return found;
}

std::int64_t Listings::lines_of(std::int64_t attempt_id) const {
  const auto last = read_ids(database_.query(
      "SELECT first_line + lines - 1 FROM log_frames WHERE attempt_id = ? ORDER BY first_line DESC LIMIT 1",
      attempt_id));
  return last.empty() ? 0 : last[0];
}

std::vector<FeedItem> Listings::feed(std::int64_t after, int limit) const {
  Statement row = database_.query(
      "SELECT id, pipeline_id, job, status, time FROM feed WHERE id > ? ORDER BY id LIMIT ?", after, limit);
  std::vector<FeedItem> items;
  while (row.step()) {
    FeedItem& one = items.emplace_back();
    row.read(one.id, one.pipeline, one.job, one.status, one.time);
  }
  return items;
}

std::pair<std::int64_t, std::int64_t> Listings::feed_span() const {
  const std::int64_t last = database_.integer("SELECT seq FROM sqlite_sequence WHERE name = 'feed'");
  const std::int64_t first = database_.integer("SELECT min(id) FROM feed");
  return {first == 0 ? last : first - 1, last};
}

}  // namespace meshci::store
