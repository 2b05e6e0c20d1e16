#include "store/sql/jobs.h"

#include <algorithm>

#include <fmt/core.h>

#include "common/core/json.h"
#include "store/sql/observations.h"

namespace meshci::store {
namespace {

Attempt read_attempt(const Statement& row, std::int64_t& job_id) {
  Attempt attempt;
  std::string placement;
  std::string findings;
  std::optional<std::string> diagnosis;
  std::string slurm;
  std::int64_t uptime = 0;
  row.read(job_id, attempt.id, attempt.number, attempt.key, attempt.status, placement, attempt.created_at,
           attempt.started_at, attempt.ended_at, attempt.metrics.steps, attempt.metrics.last_loss,
           attempt.metrics.peak_mem_gib, findings, diagnosis, slurm, attempt.doubted_since, attempt.killed,
           attempt.created_uptime.boot, uptime);
  attempt.created_uptime.length = std::chrono::microseconds(uptime);
  attempt.engine_job = decode<EngineJob>(slurm);
  attempt.placement = decode<Placement>(placement);
  attempt.findings = decode<std::vector<Finding>>(findings);
  if (diagnosis) attempt.diagnosis = decode<Diagnosis>(*diagnosis);
  return attempt;
}

// A clock that was set back makes no wait negative.
void add_waits(Job& job, Time since) {
  for (Attempt& attempt : job.attempts) {
    attempt.waiting_since = std::min(since, attempt.created_at);
    since = attempt.ended_at.value_or(since);
  }
  if (job.status == JobStatus::queued) job.waiting_since = since;
}

}  // namespace

std::int64_t Jobs::pipeline_of(std::int64_t job_id) const {
  return read_ids(database_.query("SELECT pipeline_id FROM jobs WHERE id = ?", job_id)).at(0);
}

std::optional<Job> Jobs::find(std::int64_t job_id) const {
  std::vector<Job> found = read("jobs.id", job_id);
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

std::vector<Job> Jobs::read(const char* column, std::int64_t id) const {
  std::map<std::int64_t, std::vector<Attempt>> attempts;
  auto probe_results = Observations{*this}.probe_results_by_attempt(column, id);
  auto usage = Observations{*this}.usage_by_attempt(column, id);
  Statement attempt_row =
      database_.query(fmt::format("SELECT job_id, a.id, number, key, a.status, placement, created_at, started_at, "
                                  "ended_at, step_count, last_loss, "
                                  "peak_mem_gib, findings, diagnosis, slurm, doubted_since, killed, boot, uptime "
                                  "FROM jobs JOIN attempts a ON job_id = jobs.id WHERE {} = ? ORDER BY number",
                                  column),
                      id);
  for (std::int64_t job_id = 0; attempt_row.step();) {
    Attempt attempt = read_attempt(attempt_row, job_id);
    attempt.metrics.probes = std::move(probe_results[attempt.id]);
    attempt.metrics.usage = usage[attempt.id];
    attempts[job_id].push_back(std::move(attempt));
  }
  std::vector<Job> jobs;
  Statement row = database_.query(
      fmt::format(
          "SELECT id, status, reason, withheld, plan, (SELECT created_at FROM pipelines WHERE id = pipeline_id) "
          "FROM jobs WHERE {} = ? ORDER BY id",
          column),
      id);
  Time pipeline_began;
  for (std::string plan; row.step();) {
    Job& job = jobs.emplace_back();
    row.read(job.id, job.status, job.reason, job.withheld, plan, pipeline_began);
    job.plan = decode<JobPlan>(plan);
    job.attempts = std::move(attempts[job.id]);
    add_waits(job, pipeline_began);
  }
  return jobs;
}

Work Jobs::work_of(std::int64_t job_id) const {
  Statement row =
      database_.query("SELECT work, text FROM jobs LEFT JOIN texts ON texts.id = golden_id WHERE jobs.id = ?", job_id);
  std::string encoded;
  std::string golden;
  if (row.step()) row.read(encoded, golden);
  auto work = decode<Work>(encoded);
  work.expectation.golden_text = std::move(golden);
  return work;
}

std::vector<std::string> Jobs::step_patterns_of(std::int64_t job_id) const {
  Statement row =
      database_.query("SELECT value FROM jobs, json_each(work, '$.step_patterns') WHERE jobs.id = ?", job_id);
  std::vector<std::string> patterns;
  while (row.step()) row.read(patterns.emplace_back());
  return patterns;
}

std::vector<Retry> Jobs::retries_after(std::int64_t pipeline_id) const {
  // With max(), SQLite takes the other columns from the row that has it. A later night is no retry.
  Statement row = database_.query(R"sql(
SELECT name, max(p.id), j.status FROM pipelines now
CROSS JOIN pipelines p INDEXED BY pipelines_by_commit ON p.commit_sha = now.commit_sha AND p.id > now.id
CROSS JOIN jobs j ON pipeline_id = p.id AND j.status NOT IN ('cancelled', 'skipped')
WHERE now.id = ? AND now.purpose IN ('regular', 'pull_request') AND now.commit_sha != '' AND NOT now.dirty
AND (p.project, p.branch, p.scope, p.purpose, p.rehearsal) = (now.project, now.branch, now.scope, now.purpose, now.rehearsal)
AND NOT p.dirty AND NOT p.whole
GROUP BY name
)sql",
                                  pipeline_id);
  std::vector<Retry> retries;
  for (Retry one; row.step(); retries.push_back(one)) row.read(one.job, one.pipeline, one.status);
  return retries;
}

void Jobs::cancel(std::int64_t job_id) {
  database_.run("UPDATE jobs SET status = ? WHERE id = ?", JobStatus::cancelled, job_id);
}

void Jobs::skip(std::int64_t job_id, const std::string& reason) {
  database_.run("UPDATE jobs SET status = ?, reason = ? WHERE id = ?", JobStatus::skipped, reason, job_id);
}

void Jobs::withhold(std::int64_t job_id, JobStatus status, Withheld why, const std::string& reason) {
  database_.run("UPDATE jobs SET status = ?, withheld = ?, reason = ? WHERE id = ?", status, why, reason, job_id);
}

}  // namespace meshci::store
