#include "store/history/job_history.h"

#include <algorithm>
#include <map>

#include "analysis/regression/metrics.h"

namespace meshci::history {
namespace {

RunFailure failure_of(const Job& job) {
  const Diagnosis* diagnosis = job.diagnosis();
  if (diagnosis == nullptr) return {.summary = job.reason, .excused = job.excused()};
  RunFailure failure{diagnosis->category, diagnosis->summary, job.excused()};
  if (job.completed()) return failure;
  // Peaks and probes' results hold for a part of a run. Its speeds, last loss and length do not.
  failure.reached = regression::measure(*job.last_attempt(), {}, {});
  failure.reached.erase("last_loss");
  failure.reached.erase("duration_s");
  return failure;
}

}  // namespace

JobHistory job_history(const store::Store& store, const PipelineHeader& pipeline, const JobKey& key, int limit) {
  JobHistory found{.series = store.runs.series_of(pipeline, key, limit)};
  std::map<std::int64_t, JobRun> by_position;
  for (const auto& [id, where] : store.timeline.milestones_of(found.series)) by_position[where.position] = {where};
  const bool is_cut =
      std::ranges::any_of(found.series, [&](const Series& one) { return std::ssize(one.values) == limit; });
  const std::int64_t first = is_cut ? by_position.begin()->first : 0;
  for (const auto& [where, job_id] : store.runs.failures_of(pipeline, key, first, limit)) {
    const PipelineHeader night = store.pipelines.header(where.pipeline).value();
    by_position[where.position] = {where, failure_of(store.pipelines.jobs_in(night, {job_id}).front())};
  }
  found.runs.reserve(by_position.size());
  for (auto& entry : by_position) found.runs.push_back(std::move(entry.second));
  return found;
}

}  // namespace meshci::history
