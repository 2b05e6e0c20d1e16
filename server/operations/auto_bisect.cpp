#include <algorithm>

#include "analysis/regression/flaky.h"
#include "common/platform/git.h"
#include "server/operations/bisect.h"
#include "store/history/bisections.h"
#include "store/history/incidents.h"
#include "store/history/review.h"

namespace meshci::operations {
namespace {

// The job's latest earlier run on the other side of the change, if it shows the incident.
std::optional<Run> other_side(const store::Store& store, const Pipeline& pipeline, const Job& job,
                              const Incident& incident) {
  const auto shows_it = [&](const Diagnosis* diagnosis) {
    return diagnosis != nullptr && diagnosis->signature == incident.signature && !diagnosis->is_infrastructure();
  };
  if (incident.fixed ? job.status != JobStatus::passed || !std::ranges::binary_search(incident.jobs, job.plan.name)
                     : !shows_it(job.diagnosis()) || job.cover() != nullptr)
    return std::nullopt;
  const auto flaky =
      history::flakiness_of(store, store::RunQuery::through(pipeline, job.plan.key(), regression::kFlakyRuns));
  if (flaky && flaky->signatures.contains(incident.signature)) return std::nullopt;
  auto query = store::RunQuery::before(pipeline, job.plan.key(), 1);
  // If the run before had regressed too, a bisection from the last pass would find that earlier regression.
  for (const Run& last : store.runs.matching(query)) {
    if (!incident.fixed && incident.category == Category::regression && last.completed() && !last.passed())
      return std::nullopt;
  }
  query.only_passed = !incident.fixed;
  if (incident.fixed) query.up_to = incident.last.pipeline;
  for (const Run& run : store.runs.matching(query)) {
    if (run.where.commit != pipeline.source.commit && (!incident.fixed || (run.diagnosis && shows_it(&*run.diagnosis))))
      return run;
  }
  return std::nullopt;
}

std::optional<BisectionGoal> goal_for(const store::Store& store, const Pipeline& pipeline, const Incident& incident) {
  std::vector<const Job*> jobs;
  jobs.reserve(pipeline.jobs.size());
  for (const Job& job : pipeline.jobs) jobs.push_back(&job);
  std::ranges::stable_sort(
      jobs, {}, [](const Job* job) { return std::pair(job->plan.needs.has_value(), job->plan.gpu_hours()); });
  const Source& source = pipeline.source;
  for (const Job* job : jobs) {
    const auto run = other_side(store, pipeline, *job, incident);
    // On a branch that was rewritten, the earlier commit is no ancestor of this one.
    if (!run || platform::git_merge_base(source.tree, run->where.commit, source.commit) != run->where.commit) continue;
    const bool finds_fix = incident.fixed.has_value();
    return BisectionGoal{pipeline.project,
                         pipeline.scope,
                         source.tree,
                         source.project_file,
                         job->plan.name,
                         job->plan.key(),
                         finds_fix ? source.commit : run->where.commit,
                         finds_fix ? run->where.commit : source.commit,
                         finds_fix};
  }
  return std::nullopt;
}

}  // namespace

std::vector<Bisection> bisections_due_after(const store::Store& store, const Pipeline& pipeline, Time now) {
  const auto& policy = pipeline.policy.bisect;
  if (!policy || !pipeline.source.makes_history() || !pipeline.ended() || pipeline.cancel_requested_at) return {};
  std::vector<Bisection> due;
  for (const Incident& incident : history::incidents_after(store, pipeline.id, history::IncidentsOf::pipeline)) {
    if (incident.status != IncidentStatus::is_new && !(incident.fixed && policy->fixes)) continue;
    if (const auto goal = goal_for(store, pipeline, incident)) {
      due.push_back(history::find_bisection(store, *goal)
                        .value_or(Bisection{.goal = *goal,
                                            .limits = {.parallel = policy->parallel},
                                            .branch = pipeline.source.branch,
                                            .created_at = now}));
    }
  }
  return due;
}

}  // namespace meshci::operations
