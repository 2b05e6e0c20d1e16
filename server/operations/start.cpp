#include "server/operations/history.h"

#include "scheduler/policy/budget.h"
#include "server/operations/selection.h"

namespace meshci::operations {

void suggest_times(Plan& plan, const store::Store& store) {
  constexpr int kPasses = 10;
  for (PlannedJob& job : plan.jobs) {
    if (job.blocked()) continue;
    if (auto warning = policy::suggest_time(job, store.runs.passing_times(plan, job, kPasses))) {
      job.problems.push_back(std::move(*warning));
    }
  }
}

void mark_touched(const Request& request, Planned& planned, const store::Store& store) {
  Plan& plan = planned.plan;
  const std::string before =
      store.timeline.last_commit(plan.project, plan.scope).value_or(request.commit.value_or("HEAD") + "~1");
  mark_touched(plan, planned.project, {request.tree, before, request.commit});
}

}  // namespace meshci::operations
