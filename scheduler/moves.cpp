#include "scheduler/moves.h"

#include <algorithm>
#include <cassert>

#include <fmt/core.h>

#include "scheduler/placement.h"

namespace meshci::scheduler {
namespace {

PipelineStatus final_status(const Pipeline& pipeline) {
  if (std::ranges::count(pipeline.jobs, JobStatus::cancelled, &Job::status) > 0) return PipelineStatus::cancelled;
  const auto counts = [](const Job& job) { return job.broken() && !job.plan.allow_failure; };
  return std::ranges::any_of(pipeline.jobs, counts) ? PipelineStatus::failed : PipelineStatus::passed;
}

std::optional<StopReason> overdue(const Pipeline& pipeline, const Job& job, Time now) {
  const auto cancelled_at = pipeline.cancel_requested_at;
  const auto started_at = job.last_attempt()->started_at;
  if (cancelled_at && now > *cancelled_at + kAgentPatience) return StopReason::cancelled;
  if (started_at && now > *started_at + job.plan.time_limit + kAgentPatience) return StopReason::time_limit;
  return std::nullopt;
}

const Job* base_of(const Pipeline& pipeline, const Job& job) {
  if (!job.plan.needs) return nullptr;
  const auto found =
      std::ranges::find_if(pipeline.jobs, [&](const Job& other) { return other.plan.name == job.plan.needs; });
  assert(found != pipeline.jobs.end());
  return &*found;
}

template <class Visit>
void for_each_job(const std::vector<Pipeline>& pipelines, JobStatus status, Visit visit) {
  for (const Pipeline& pipeline : pipelines) {
    for (const Job& job : pipeline.jobs) {
      if (job.status == status) visit(pipeline, job);
    }
  }
}

}  // namespace

std::vector<Move> next_moves(const std::vector<Pipeline>& running, const std::vector<std::string>& gpus, Time now) {
  std::vector<Move> moves;
  Occupancy occupancy(gpus);
  for_each_job(running, JobStatus::running, [&](const Pipeline& pipeline, const Job& job) {
    occupancy.hold(pipeline.project, pipeline.cluster_of(job), job.last_attempt()->placement);
    if (const auto reason = overdue(pipeline, job, now)) moves.emplace_back(KillAttempt{&pipeline, &job, *reason});
  });
  for_each_job(running, JobStatus::running, [&](const Pipeline& /*pipeline*/, const Job& job) {
    const Placement& placement = job.last_attempt()->placement;
    if (placement.gpu_use == GpuUse::own && occupancy.shares_gpus(placement)) {
      moves.emplace_back(NoteSharedGpus{job.last_attempt()});
    }
  });
  for_each_job(running, JobStatus::queued, [&](const Pipeline& pipeline, const Job& job) {
    if (pipeline.cancel_requested_at) {
      moves.emplace_back(CancelJob{&job});
      return;
    }
    if (const Job* base = base_of(pipeline, job); base != nullptr && base->status != JobStatus::passed) {
      if (base->ended())
        moves.emplace_back(SkipJob{&job, fmt::format("it needs {}, which did not pass", base->plan.name)});
      return;
    }
    if (pipeline.abandoned) return;
    if (auto placement = occupancy.place(pipeline.project, pipeline.cluster_of(job), job.plan)) {
      moves.emplace_back(StartAttempt{&pipeline, &job, std::move(*placement)});
    }
  });
  for (const Pipeline& pipeline : running) {
    if (std::ranges::all_of(pipeline.jobs, &Job::ended)) {
      moves.emplace_back(EndPipeline{&pipeline, final_status(pipeline)});
    }
  }
  return moves;
}

Job enqueue(PlannedJob plan, bool despite_quarantine) {
  Job job{.plan = std::move(plan)};
  if (job.plan.quarantine && !despite_quarantine) {
    job.status = JobStatus::skipped;
    job.reason = "quarantined: " + *job.plan.quarantine;
  } else if (job.plan.blocked()) {
    job.status = JobStatus::blocked;
  } else if (job.plan.needs && job.plan.work.command.empty()) {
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

}  // namespace meshci::scheduler
