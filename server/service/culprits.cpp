// Finds what a bisection's culprit explains, and has its owners and its issue told.

#include "server/service/tasks.h"
#include "store/history/incidents.h"
#include "store/history/review.h"

namespace meshci::service {
namespace {

bool is_found_by(const std::optional<Culprit>& culprit, const Bisection& bisection) {
  return culprit && culprit->bisection == bisection.id;
}

void follow_up_incidents(const TaskContext& context, const Bisection& bisection, const std::string& branch) {
  for (const Incident& incident : history::open_incidents(context.store, context.project.name, branch)) {
    if (!is_found_by(incident.culprit, bisection)) continue;
    tell_issue_of_culprit(context, branch, incident);
    Morning morning{.pipeline = context.store.pipelines.find(incident.last.pipeline).value(),
                    .still_failing = {{incident}}};
    morning.still_failing[0].incident.jobs = incident.failing;
    notify_of_culprit(context, morning);
  }
}

void follow_up_shifts(const TaskContext& context, const Bisection& bisection, const std::string& branch) {
  const store::Store& store = context.store;
  const auto latest = store.runs.latest_result(context.project.name, branch, bisection.goal.scope, bisection.goal.key);
  if (!latest) return;
  const PipelineHeader header = store.pipelines.header(latest->where.pipeline).value();
  Morning morning{.pipeline = {header, store.pipelines.jobs_in(header, {latest->job_id})}};
  for (Shift& shift : history::shifts_up_to(store, morning.pipeline, history::kRecentRuns)) {
    if (is_found_by(shift.culprit, bisection)) morning.regressed.push_back(std::move(shift));
  }
  morning.pipeline = store.pipelines.find(header.id).value();
  notify_of_culprit(context, morning);
}

}  // namespace

void follow_up_culprit(const TaskContext& context, const FoundCulprit& found) {
  for (const Bisection& bisection : context.store.bisections.all()) {
    if (bisection.id != found.bisection) continue;
    for (const std::string& branch : watched_branches(context.project))
      (bisection.goal.metric ? follow_up_shifts : follow_up_incidents)(context, bisection, branch);
  }
}

}  // namespace meshci::service
