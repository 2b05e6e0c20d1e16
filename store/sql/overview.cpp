#include "store/sql/overview.h"

#include <algorithm>
#include <functional>

#include "common/core/json.h"
#include "store/sql/pipelines.h"

namespace meshci::store {
namespace {

using RecordsByHost = std::map<std::pair<std::string, std::string>, HostRecord>;

// A job whose ranks all fail alike would have failed anywhere, unless the cause is one that hosts have.
bool singles_out_hosts(const Diagnosis& diagnosis, const Placement& placement, int world_size) {
  if (diagnosis.is_host_fault()) return true;
  return diagnosis.ranks.empty() ? diagnosis.hosts.size() < placement.hosts.size()
                                 : std::ssize(diagnosis.ranks) < world_size;
}

void add_failures(const Database& database, const std::string& project, Time since, RecordsByHost& hosts) {
  Statement row = database.query(R"sql(
SELECT cluster, p.id, name, number, a.ended_at, diagnosis, placement,
       json_extract(plan, '$.nodes') * json_extract(plan, '$.gpus_per_node')
FROM attempts a CROSS JOIN jobs j ON j.id = job_id CROSS JOIN pipelines p ON p.id = pipeline_id
WHERE a.ended_at >= ? AND a.status != 'cancelled' AND json_array_length(diagnosis, '$.hosts') > 0 AND project = ?
ORDER BY a.ended_at DESC
)sql",
                                 since, project);
  while (row.step()) {
    HostFailure one;
    std::string cluster;
    std::string diagnosis_json;
    std::string placement_json;
    int world_size = 0;
    row.read(cluster, one.pipeline, one.job, one.attempt, one.time, diagnosis_json, placement_json, world_size);
    const auto diagnosis = decode<Diagnosis>(diagnosis_json);
    const auto placement = decode<Placement>(placement_json);
    if (!singles_out_hosts(diagnosis, placement, world_size)) continue;
    one.category = diagnosis.category;
    one.summary = diagnosis.summary;
    one.is_host_fault = diagnosis.is_host_fault();
    for (const std::string& host : diagnosis.hosts) {
      HostRecord& record = hosts[{cluster, host}];
      record.arose_here.push_back(one);
      // A log can know a host by another name than the engine's. The attempt is then that name's too.
      if (std::ranges::count(placement.hosts, host) > 0) continue;
      ++record.attempts;
      ++record.failed;
    }
  }
}

}  // namespace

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

std::vector<ExcusedJob> Overview::excused_in(const PipelineHeader& pipeline) const {
  Statement row = database_.query(R"sql(
SELECT id, status, json_extract(plan, '$.allow_failure'), (recipe, cluster) IN (
  SELECT recipe, cluster FROM quarantines WHERE project = ?2 AND created_at <= ?3 AND expires_at > ?3)
FROM jobs INDEXED BY jobs_in_short WHERE pipeline_id = ?1 AND status IN ('failed', 'blocked')
)sql",
                                  pipeline.id, pipeline.project, pipeline.created_at);
  std::vector<ExcusedJob> excused;
  std::vector<std::int64_t> to_read;
  for (ExcusedJob job; row.step();) {
    bool is_allowed = false;
    bool has_quarantine = false;
    row.read(job.id, job.status, is_allowed, has_quarantine);
    if (has_quarantine) {
      to_read.push_back(job.id);
    } else if (is_allowed) {
      excused.push_back(job);
    }
  }
  if (to_read.empty()) return excused;
  for (const Job& job : Pipelines{*this}.jobs_in(pipeline, to_read)) {
    if (const auto why = job.excused()) excused.push_back({job.id, job.status, *why});
  }
  return excused;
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

std::vector<HostRecord> Overview::hosts(const std::string& project, const std::optional<std::string>& cluster,
                                        Time since, Time now) const {
  const Transaction snapshot(database_, Transaction::Kind::read);
  RecordsByHost hosts;
  RecordsByHost::key_type key;
  Statement row = database_.query(R"sql(
SELECT cluster, host.value, count(*), count(diagnosis)
FROM attempts a CROSS JOIN jobs j ON j.id = job_id CROSS JOIN pipelines p ON p.id = pipeline_id
CROSS JOIN json_each(placement, '$.hosts') host
WHERE a.ended_at >= ? AND a.status != 'cancelled' AND project = ? GROUP BY 1, 2
)sql",
                                  since, project);
  for (HostRecord record; row.step(); hosts[key] = record)
    row.read(key.first, key.second, record.attempts, record.failed);
  add_failures(database_, project, since, hosts);

  Statement excluded = database_.query(
      "SELECT cluster, host, until, reason FROM exclusions JOIN pipelines p ON p.id = pipeline_id "
      "WHERE until > ? AND project = ? ORDER BY until",
      now, project);
  for (Exclusion one{.project = project}; excluded.step(); hosts[{one.cluster, one.host}].exclusion = one)
    excluded.read(one.cluster, one.host, one.until, one.reason);

  std::vector<HostRecord> all;
  all.reserve(hosts.size());
  for (auto& [name, record] : hosts) {
    std::tie(record.cluster, record.host) = name;
    if (!cluster || record.cluster == *cluster) all.push_back(std::move(record));
  }
  std::ranges::stable_sort(all, std::greater(),
                           [](const HostRecord& one) { return std::pair(one.arose_here.size(), one.rate()); });
  return all;
}

}  // namespace meshci::store
