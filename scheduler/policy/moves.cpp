#include "scheduler/policy/moves.h"

#include <algorithm>

#include <fmt/core.h>

#include "common/core/final_status.h"

namespace meshci::policy {
namespace {

std::optional<StopReason> overdue(const Pipeline& pipeline, const Job& job, const Moment& now) {
  const auto cancelled_at = pipeline.cancel_requested_at;
  const auto started_at = job.last_attempt()->started_at;
  if (cancelled_at && now.wall > *cancelled_at + kAgentPatience) return StopReason::cancelled;
  // On a remote engine the agents' clocks start only after the set-up lines and the container.
  const Cluster& cluster = pipeline.cluster_of(job);
  const auto patience =
      kAgentPatience + (cluster.engine().is_remote ? cluster.remote.time_margin : std::chrono::seconds(0));
  const Time by_attempt = job.last_attempt()->time_at(now);
  if (started_at && by_attempt > *started_at + job.plan.time_limit + patience) return StopReason::time_limit;
  return std::nullopt;
}

template <class Visitor>
void for_each_job(const std::vector<Pipeline>& pipelines, JobStatus status, Visitor visit) {
  for (const Pipeline& pipeline : pipelines) {
    for (const Job& job : pipeline.jobs) {
      if (job.status == status) visit(pipeline, job);
    }
  }
}

}  // namespace

std::vector<Move> next_moves(const std::vector<Pipeline>& running, const std::vector<std::string>& gpus,
                             const Moment& now, const std::vector<Visit>& visits) {
  std::vector<Move> moves;
  Occupancy occupancy(gpus);
  for_each_job(running, JobStatus::running, [&](const Pipeline& pipeline, const Job& job) {
    occupancy.hold(pipeline.project, pipeline.cluster_of(job), job.plan.nodes, job.last_attempt()->placement);
    if (const auto reason = overdue(pipeline, job, now)) moves.emplace_back(KillAttempt{&pipeline, &job, *reason});
  });
  for_each_job(running, JobStatus::running, [&](const Pipeline& /*pipeline*/, const Job& job) {
    const Placement& placement = job.last_attempt()->placement;
    if (placement.gpu_use == GpuUse::own && occupancy.shares_gpus(placement)) {
      moves.emplace_back(NoteSharedGpus{job.last_attempt()});
    }
  });
  for (const Pipeline& pipeline : running) add_starts(pipeline, visits, now.wall, occupancy, moves);
  for (const Pipeline& pipeline : running) {
    if (std::ranges::all_of(pipeline.jobs, &Job::ended)) {
      moves.emplace_back(EndPipeline{&pipeline, final_status(pipeline.jobs)});
    }
  }
  return moves;
}

Job enqueue(const PlannedJob& plan, bool despite_quarantine) {
  Job job{.plan = plan};
  if (job.plan.quarantine && !despite_quarantine) {
    job.status = JobStatus::skipped;
    job.reason = "quarantined: " + *job.plan.quarantine;
  } else if (job.plan.blocked()) {
    job.status = JobStatus::blocked;
  } else if (plan.needs && plan.work.command.empty()) {
    job.status = JobStatus::skipped;
    job.reason =
        fmt::format("stage {} has no command: give it one under `commands` in the project file", job.plan.stage);
  }
  return job;
}

JobStatus status_after(AttemptStatus attempt) {
  if (attempt == AttemptStatus::passed) return JobStatus::passed;
  return attempt == AttemptStatus::cancelled ? JobStatus::cancelled : JobStatus::failed;
}

bool deserves_retry(const Pipeline& pipeline, const Job& job, const Diagnosis& diagnosis) {
  // These would only happen again, whatever else the diagnosis says.
  constexpr Category kNever[] = {Category::cuda_error, Category::numerics, Category::cuda_oom, Category::host_oom};
  return diagnosis.retryable() && std::ranges::count(kNever, diagnosis.category) == 0 &&
         job.failures() < pipeline.policy.retries && !pipeline.cancel_requested_at;
}

}  // namespace meshci::policy
