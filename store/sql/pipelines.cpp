#include "store/sql/pipelines.h"

#include <algorithm>

#include <fmt/core.h>

#include "common/core/json.h"
#include "store/sql/attendance.h"
#include "store/sql/hosts.h"
#include "store/sql/jobs.h"
#include "store/sql/quarantines.h"
#include "store/sql/timeline.h"

namespace meshci::store {
namespace {

void add_quarantines(const std::vector<Quarantine>& quarantines, const PipelineHeader& pipeline,
                     std::vector<Job>& jobs) {
  if (pipeline.source.purpose != Purpose::regular && pipeline.source.purpose != Purpose::pull_request) return;
  for (const Quarantine& one : quarantines) {
    if (one.project != pipeline.project || !one.holds_at(pipeline.created_at)) continue;
    for (Job& job : jobs) {
      if (job.plan.recipe == one.key.recipe && job.plan.key() == one.key) job.quarantines.push_back(one);
    }
  }
  // A failure is covered by the first quarantine with its signature, so the branch's own goes first.
  for (Job& job : jobs) {
    std::ranges::stable_partition(job.quarantines,
                                  [&](const Quarantine& one) { return one.branch == pipeline.source.branch; });
  }
}

}  // namespace

Pipelines::Added Pipelines::add(const NewPipeline& pipeline) {
  const Slot slot = find_slot(database_, pipeline);
  Transaction transaction(database_);
  const Source& source = pipeline.source;
  const Trigger trigger = source.trigger.value_or(Trigger{});
  const std::int64_t id = database_.insert(
      "INSERT INTO pipelines (key, project, scope, tree, project_file, chosen_cluster, commit_sha, branch, dirty, "
      "rehearsal, whole, status, created_at, clusters, skipped, policy, purpose, bisection_id, variable, started_by, "
      "trigger_key, fingerprint, selection) "
      "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      pipeline.key, pipeline.project, pipeline.scope, source.tree, source.project_file, source.cluster, source.commit,
      source.branch, static_cast<int>(source.dirty), static_cast<int>(source.rehearsal), static_cast<int>(source.whole),
      pipeline.status, pipeline.created_at, encode(pipeline.clusters), encode(pipeline.skipped),
      encode(pipeline.policy), source.purpose, source.bisection, source.variable,
      source.trigger ? std::optional(encode(trigger)) : std::nullopt, trigger.key, trigger.fingerprint,
      pipeline.selection ? std::optional(encode(*pipeline.selection)) : std::nullopt);
  take_slot(database_, pipeline, id, slot);
  Statement add_job = database_.query(
      "INSERT INTO jobs (pipeline_id, name, recipe, variant, cluster, status, reason, plan, work, golden_id) "
      "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
  for (std::size_t index = 0; index < pipeline.jobs.size(); ++index) {
    const Job& job = pipeline.jobs[index];
    const JobPlan& plan = job.plan;
    const Work& work = pipeline.work.at(index);
    const std::string& golden = work.expectation.golden_text;
    const auto golden_id = golden.empty() ? std::nullopt : std::optional(intern(golden));
    add_job.bind(id, plan.name, plan.recipe, plan.variant, plan.cluster, job.status, job.reason, encode(plan),
                 encode(work), golden_id);
    add_job.step();
  }
  Added added{id, attend(state_, id)};
  transaction.commit();
  return added;
}

std::optional<Pipeline> Pipelines::find(std::int64_t id) const {
  std::vector<Pipeline> found = read("WHERE id = ?", id);
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

std::optional<PipelineHeader> Pipelines::header(std::int64_t id) const {
  std::vector<Pipeline> found = read("WHERE id = ?", id, false);
  return found.empty() ? std::nullopt : std::optional<PipelineHeader>(std::move(found.front()));
}

std::optional<Job> Pipelines::job_named(const PipelineHeader& pipeline, const std::string& name) const {
  const auto ids =
      read_ids(database_.query("SELECT id FROM jobs WHERE pipeline_id = ? AND name = ?", pipeline.id, name));
  return ids.empty() ? std::nullopt : std::optional(std::move(jobs_in(pipeline, ids).front()));
}

std::vector<Job> Pipelines::jobs_in(const PipelineHeader& pipeline, const std::vector<std::int64_t>& job_ids) const {
  const Transaction snapshot(database_, Transaction::Kind::read);
  std::vector<Job> jobs;
  jobs.reserve(job_ids.size());
  for (const std::int64_t id : job_ids) jobs.push_back(Jobs{*this}.find(id).value());
  add_quarantines(Quarantines{*this}.all(), pipeline, jobs);
  return jobs;
}

std::vector<Pipeline> Pipelines::running() const { return read("WHERE status = 'running' ORDER BY id LIMIT ?", -1); }

std::vector<Pipeline> Pipelines::read(const char* condition, std::int64_t value, bool has_jobs) const {
  Transaction snapshot(database_, Transaction::Kind::read);
  Statement row = database_.query(
      fmt::format(
          "SELECT id, key, project, scope, tree, project_file, chosen_cluster, commit_sha, branch, dirty, rehearsal, "
          "whole, status, created_at, cancel_requested_at, ended_at, clusters, skipped, policy, purpose, bisection_id, "
          "variable, started_by, logs_removed, selection FROM pipelines {}",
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
    std::optional<std::string> selection;
    row.read(pipeline.id, pipeline.key, pipeline.project, pipeline.scope, source.tree, source.project_file,
             source.cluster, source.commit, source.branch, source.dirty, source.rehearsal, source.whole,
             pipeline.status, pipeline.created_at, pipeline.cancel_requested_at, pipeline.ended_at, clusters, skipped,
             policy, source.purpose, source.bisection, source.variable, trigger, pipeline.logs_removed, selection);
    if (trigger) source.trigger = decode<Trigger>(*trigger);
    pipeline.policy = decode<Policy>(policy);
    pipeline.exclusions = Hosts{*this}.exclusions_of(pipeline);
    pipeline.clusters = decode<std::vector<Cluster>>(clusters);
    if (!has_jobs) continue;
    pipeline.skipped = decode<std::vector<SkippedRecipe>>(skipped);
    if (selection) pipeline.selection = decode<Selection>(*selection);
    pipeline.jobs = Jobs{*this}.of_pipeline(pipeline.id);
    if (!all_quarantines) all_quarantines = Quarantines{*this}.all();
    add_quarantines(*all_quarantines, pipeline, pipeline.jobs);
  }
  snapshot.commit();
  for (Pipeline& pipeline : pipelines) pipeline.abandoned = !pipeline.ended() && is_abandoned(pipeline.id);
  return pipelines;
}

// The status is read again, and last: whoever was waiting may have just seen the pipeline end, and left.
bool Pipelines::is_abandoned(std::int64_t pipeline_id) const {
  return !is_attended(state_, pipeline_id) &&
         database_.query("SELECT 1 FROM pipelines WHERE id = ? AND status = 'running'", pipeline_id).step();
}

void Pipelines::request_cancel(std::int64_t pipeline_id, Time now) {
  database_.run(
      "UPDATE pipelines SET cancel_requested_at = ? WHERE id = ? AND status = 'running' AND cancel_requested_at IS "
      "NULL",
      now, pipeline_id);
}

void Pipelines::end(std::int64_t id, PipelineStatus status, Time now) {
  database_.run("UPDATE pipelines SET status = ?, ended_at = ? WHERE id = ?", status, now, id);
}

std::vector<Pipeline> Pipelines::of_bisection(const Bisection& bisection) const {
  return read("WHERE bisection_id = ? ORDER BY id", bisection.id);
}

}  // namespace meshci::store
