#include <algorithm>

#include <fmt/core.h>

#include "common/core/json.h"
#include "common/platform/clock.h"
#include "store/sql/attendance.h"
#include "store/sql/copies.h"
#include "store/sql/position.h"
#include "store/sql/store.h"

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
  attempt.slurm = decode<SlurmJob>(slurm);
  attempt.placement = decode<Placement>(placement);
  attempt.findings = decode<std::vector<Finding>>(findings);
  if (diagnosis) attempt.diagnosis = decode<Diagnosis>(*diagnosis);
  return attempt;
}

void add_quarantines(const std::vector<Quarantine>& quarantines, Pipeline& pipeline) {
  if (pipeline.source.purpose != Purpose::regular && pipeline.source.purpose != Purpose::pull_request) return;
  for (const Quarantine& one : quarantines) {
    if (one.project != pipeline.project || !one.holds_at(pipeline.created_at)) continue;
    for (Job& job : pipeline.jobs) {
      if (job.plan.recipe == one.key.recipe && job.plan.key() == one.key) job.quarantines.push_back(one);
    }
  }
  // The first of a signature is the one that covers it, and a branch's own knows its numbers best.
  for (Job& job : pipeline.jobs) {
    std::ranges::stable_partition(job.quarantines,
                                  [&](const Quarantine& one) { return one.branch == pipeline.source.branch; });
  }
}

}  // namespace

Result<Store> Store::open(const platform::Path& path, Access access) {
  std::error_code unreachable;
  StateDir state{std::filesystem::weakly_canonical(std::filesystem::absolute(path), unreachable)};
  if (unreachable) state.path = std::filesystem::absolute(path);  // Opening it says why.
  auto database = open_database(state, access);
  if (!database) return fail(database.error());
  if (access != Access::read) settle_in(*database, state, platform::now());
  return Store(std::move(state), std::move(*database));
}

void Store::take_over_checkpoints() { database_.execute("PRAGMA wal_autocheckpoint = 1000"); }

Store::Added Store::add_pipeline(const Pipeline& pipeline) {
  const Slot slot = find_slot(database_, pipeline);
  Transaction transaction(database_);
  const Source& source = pipeline.source;
  const Trigger trigger = source.trigger.value_or(Trigger{});
  const std::int64_t id = database_.insert(
      "INSERT INTO pipelines (key, project, scope, tree, project_file, chosen_cluster, commit_sha, branch, dirty, "
      "rehearsal, whole, status, created_at, clusters, skipped, policy, purpose, bisection_id, variable, started_by, "
      "trigger_key, fingerprint) "
      "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      pipeline.key, pipeline.project, pipeline.scope, source.tree, source.project_file, source.cluster, source.commit,
      source.branch, static_cast<int>(source.dirty), static_cast<int>(source.rehearsal), static_cast<int>(source.whole),
      pipeline.status, pipeline.created_at, encode(pipeline.clusters), encode(pipeline.skipped),
      encode(pipeline.policy), source.purpose, source.bisection, source.variable,
      source.trigger ? std::optional(encode(trigger)) : std::nullopt, trigger.key, trigger.fingerprint);
  take_slot(database_, pipeline, id, slot);
  Statement add_job = database_.query(
      "INSERT INTO jobs (pipeline_id, name, recipe, variant, cluster, status, reason, plan, work, golden_id) "
      "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
  for (const Job& job : pipeline.jobs) {
    const PlannedJob& plan = job.plan;
    const std::string& golden = plan.work.expectation.golden_text;
    const auto golden_id = golden.empty() ? std::nullopt : std::optional(intern(golden));
    add_job.bind(id, plan.name, plan.recipe, plan.variant, plan.cluster, job.status, job.reason, encode(plan),
                 encode(plan.work), golden_id);
    add_job.step();
  }
  Added added{id, attend(state_, id)};
  transaction.commit();
  return added;
}

std::optional<Pipeline> Store::pipeline(std::int64_t id) const {
  std::vector<Pipeline> found = read_pipelines("WHERE id = ?", id);
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

std::optional<Pipeline> Store::pipeline_with(std::int64_t id, const std::optional<std::string>& job) const {
  std::vector<Pipeline> found = read_pipelines("WHERE id = ?", id, false);
  if (found.empty()) return std::nullopt;
  if (!job) return std::move(found[0]);
  return with_jobs(std::move(found[0]),
                   read_ids(database_.query("SELECT id FROM jobs WHERE pipeline_id = ? AND name = ?", id, job)));
}

Pipeline Store::with_jobs(Pipeline pipeline, const std::vector<std::int64_t>& job_ids) const {
  const Transaction snapshot(database_, Transaction::Kind::read);
  for (const std::int64_t id : job_ids) pipeline.jobs.push_back(job(id).value());
  add_quarantines(quarantines(), pipeline);
  return pipeline;
}

std::vector<Pipeline> Store::running_pipelines() const {
  return read_pipelines("WHERE status = 'running' ORDER BY id LIMIT ?", -1);
}

std::vector<Pipeline> Store::read_pipelines(const char* condition, std::int64_t value, bool has_jobs) const {
  Transaction snapshot(database_, Transaction::Kind::read);
  Statement row = database_.query(
      fmt::format(
          "SELECT id, key, project, scope, tree, project_file, chosen_cluster, commit_sha, branch, dirty, rehearsal, "
          "whole, status, created_at, cancel_requested_at, ended_at, clusters, skipped, policy, purpose, bisection_id, "
          "variable, started_by, logs_removed FROM pipelines {}",
          condition),
      value);
  std::optional<std::vector<Quarantine>> all_quarantines;
  std::vector<Pipeline> pipelines;
  while (row.step()) {
    Pipeline& pipeline = pipelines.emplace_back();
    Source& source = pipeline.source;
    std::string clusters;
    std::string skipped;
    std::string policy;
    std::optional<std::string> trigger;
    row.read(pipeline.id, pipeline.key, pipeline.project, pipeline.scope, source.tree, source.project_file,
             source.cluster, source.commit, source.branch, source.dirty, source.rehearsal, source.whole,
             pipeline.status, pipeline.created_at, pipeline.cancel_requested_at, pipeline.ended_at, clusters, skipped,
             policy, source.purpose, source.bisection, source.variable, trigger, pipeline.logs_removed);
    if (trigger) source.trigger = decode<Trigger>(*trigger);
    pipeline.policy = decode<Policy>(policy);
    pipeline.exclusions = exclusions_of(pipeline);
    pipeline.clusters = decode<std::vector<Cluster>>(clusters);
    if (!has_jobs) continue;
    pipeline.skipped = decode<std::vector<SkippedRecipe>>(skipped);
    pipeline.jobs = read_jobs("pipeline_id", pipeline.id);
    if (!all_quarantines) all_quarantines = quarantines();
    add_quarantines(*all_quarantines, pipeline);
  }
  snapshot.commit();
  for (Pipeline& pipeline : pipelines) pipeline.abandoned = !pipeline.ended() && is_abandoned(pipeline.id);
  return pipelines;
}

// The status is read again, and last: whoever was waiting may have just seen the pipeline end, and left.
bool Store::is_abandoned(std::int64_t pipeline_id) const {
  return !is_attended(state_, pipeline_id) &&
         database_.query("SELECT 1 FROM pipelines WHERE id = ? AND status = 'running'", pipeline_id).step();
}

std::int64_t Store::pipeline_of_job(std::int64_t job_id) const {
  return read_ids(database_.query("SELECT pipeline_id FROM jobs WHERE id = ?", job_id)).at(0);
}

std::optional<Job> Store::job(std::int64_t job_id) const {
  std::vector<Job> found = read_jobs("jobs.id", job_id);
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

std::vector<Job> Store::read_jobs(const char* column, std::int64_t id) const {
  std::map<std::int64_t, std::vector<Attempt>> attempts;
  auto probe_results = probe_results_by_attempt(column, id);
  auto usage = usage_by_attempt(column, id);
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
      fmt::format("SELECT id, status, reason, withheld, plan FROM jobs WHERE {} = ? ORDER BY id", column), id);
  for (std::string plan; row.step();) {
    Job& job = jobs.emplace_back();
    row.read(job.id, job.status, job.reason, job.withheld, plan);
    job.plan = decode<PlannedJob>(plan);
    job.attempts = std::move(attempts[job.id]);
  }
  return jobs;
}

Work Store::work_of(std::int64_t job_id) const {
  Statement row =
      database_.query("SELECT work, text FROM jobs LEFT JOIN texts ON texts.id = golden_id WHERE jobs.id = ?", job_id);
  std::string encoded;
  std::string golden;
  if (row.step()) row.read(encoded, golden);
  auto work = decode<Work>(encoded);
  work.expectation.golden_text = std::move(golden);
  return work;
}

std::int64_t Store::intern(const std::string& text) {
  std::int64_t id = 0;
  if (Statement row = database_.query("SELECT id FROM texts WHERE text = ?", text); row.step()) row.read(id);
  return id != 0 ? id : database_.insert("INSERT INTO texts (text) VALUES (?)", text);
}

void Store::request_cancel(std::int64_t pipeline_id, Time now) {
  database_.run(
      "UPDATE pipelines SET cancel_requested_at = ? WHERE id = ? AND status = 'running' AND cancel_requested_at IS "
      "NULL",
      now, pipeline_id);
}

void Store::cancel_job(std::int64_t job_id) {
  database_.run("UPDATE jobs SET status = ? WHERE id = ?", JobStatus::cancelled, job_id);
}

void Store::skip_job(std::int64_t job_id, const std::string& reason) {
  database_.run("UPDATE jobs SET status = ?, reason = ? WHERE id = ?", JobStatus::skipped, reason, job_id);
}

void Store::withhold_job(std::int64_t job_id, JobStatus status, Withheld why, const std::string& reason) {
  database_.run("UPDATE jobs SET status = ?, withheld = ?, reason = ? WHERE id = ?", status, why, reason, job_id);
}

void Store::end_pipeline(std::int64_t id, PipelineStatus status, Time now) {
  database_.run("UPDATE pipelines SET status = ?, ended_at = ? WHERE id = ?", status, now, id);
}

}  // namespace meshci::store
