#include <fmt/format.h>
#include <fmt/ranges.h>

#include "scheduler/driver/attempt_steps.h"
#include "scheduler/executors/executor.h"
#include "scheduler/policy/moves.h"

namespace meshci::driver {
namespace {

// A batch job that found the disk full could not report that either, so the driver tries a write itself.
std::optional<store::Conclusion> storage_failure(const AttemptDir& dir, Time now) {
  try {
    platform::replace_file(dir.path / "room", "Can this be written?");
  } catch (const EnvironmentError& error) {
    if (auto failure = failure_to_start(error.what(), now); failure.diagnosis->category == Category::storage)
      return failure;
  }
  return std::nullopt;
}

// A retry has other files, and the disk may have room again by then.
store::Conclusion failure_to_write(const std::string& why, Time now, const std::string& advice) {
  store::Conclusion conclusion = failure_to_start(why, now, advice);
  conclusion.diagnosis->category = Category::storage;
  conclusion.diagnosis->transient = true;
  return conclusion;
}

// A folder that had no room for the claim cannot be told from one that the node does not have.
store::Conclusion unclaimed_ending(const Job& job, const AttemptDir& dir, Time now) {
  store::Conclusion conclusion = failure_to_start(
      fmt::format("the batch job on {} could not write to the attempt's folder",
                  fmt::join(job.last_attempt()->placement.hosts, ",")),
      now,
      fmt::format("Give cluster {} a work_dir that has room, and that its nodes share with this machine. They had to "
                  "reach {}.",
                  job.plan.cluster, dir.path.string()));
  conclusion.diagnosis->transient = true;
  return conclusion;
}

// Concludes an attempt that a queue never brought as far as its agents. Returns nothing if it is for triage to judge.
std::optional<store::Conclusion> ending_before_agents(const store::Store& store, const Pipeline& pipeline,
                                                      const Job& job, const AttemptDir& dir, Time now) {
  const Attempt& attempt = *job.last_attempt();
  const Cluster& cluster = pipeline.cluster_of(job);
  const EndReason reason = executors::executor_for(cluster).ending_of(attempt.engine_job.state).reason;
  const bool has_exited = reason == EndReason::failed || reason == EndReason::completed;
  if (attempt.started_at) {
    // A set-up line or an image that hangs uses up the time limit, and is no fault of the nodes.
    const bool is_overdue =
        reason == EndReason::time_limit || (reason == EndReason::unknown && attempt.killed && !attempt.doubted_since);
    if ((!has_exited && !is_overdue) || !store.attempts.events_of(attempt.id).empty()) return std::nullopt;
    if (!pipeline.cancel_requested_at) {
      if (auto failure = storage_failure(dir, now)) return failure;
      // The batch script prints a line on each of its paths, so silence shows a disk that was full before now.
      if (has_exited && store.attempts.cursor_of(attempt.id).last_frame.lines == 0) {
        return failure_to_write("the batch job could not write to work_dir", now,
                                "Check the free space and the quota of the cluster's work_dir.");
      }
      // An agent that made its spool did start. If the spool is empty, its node counts as lost.
      return platform::is_present(dir.spool(0)) ? std::nullopt
                                                : std::optional(ending_without_agents(store, cluster, attempt, now));
    }
  }
  if (pipeline.cancel_requested_at) return {{AttemptStatus::cancelled, JobStatus::cancelled, now}};
  if (!attempt.engine_job.refusal.empty()) {
    return failure_to_start(
        attempt.engine_job.refusal, now,
        fmt::format("Compare the job's nodes, and its ci.time plus a time_margin of {}, with what the partition, "
                    "account and QOS of cluster {} allow. `meshci doctor` tries the cluster's other options.",
                    to_short_text(cluster.remote.time_margin), job.plan.cluster));
  }
  if (has_exited) {
    if (auto failure = storage_failure(dir, now)) return failure;
    return unclaimed_ending(job, dir, now);
  }
  // Withdrawn for a hold, or to be placed anew. Nothing ran, so this costs the job no retry.
  if (!attempt.killed) return {{AttemptStatus::cancelled, JobStatus::queued, now}};
  return std::nullopt;
}

}  // namespace

store::Conclusion ending_of(const store::Store& store, const Pipeline& pipeline, const Job& job, const AttemptDir& dir,
                            Time now) {
  const bool has_queue = pipeline.cluster_of(job).engine().has_queue;
  auto conclusion = has_queue ? ending_before_agents(store, pipeline, job, dir, now) : std::nullopt;
  if (!conclusion) conclusion = conclusion_of(store, pipeline, job, dir, now);
  const auto& diagnosis = conclusion->diagnosis;
  if (diagnosis && policy::deserves_retry(pipeline, job, *diagnosis)) conclusion->job_status = JobStatus::queued;
  return *conclusion;
}

store::Conclusion unrecorded_ending(const Pipeline& pipeline, const Job& job, const std::string& error, Time now) {
  if (pipeline.cancel_requested_at) return {AttemptStatus::cancelled, JobStatus::cancelled, now};
  store::Conclusion conclusion = failure_to_write(
      "meshci could not record the job, and ended it: " + error, now,
      "Check the owner and the free space of the state directory's logs, and of the cluster's work_dir.");
  if (policy::deserves_retry(pipeline, job, *conclusion.diagnosis)) conclusion.job_status = JobStatus::queued;
  return conclusion;
}

}  // namespace meshci::driver
