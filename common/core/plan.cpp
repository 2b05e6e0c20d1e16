#include "common/core/plan.h"

#include <algorithm>

namespace meshci {

PlanStatus JobPlan::status() const {
  if (quarantine) return PlanStatus::quarantined;
  return blocked() ? PlanStatus::blocked : PlanStatus::ready;
}

double JobPlan::gpu_hours() const {
  return world_size() * std::chrono::duration<double, std::chrono::hours::period>(time_limit).count();
}

double Plan::gpu_hours(PlanStatus status) const {
  double hours = 0;
  bool base_is_blocked = false;
  for (const PlannedJob& job : jobs) {
    // Variants follow their base job, and cannot run without it.
    if (!job.needs) base_is_blocked = job.status() == PlanStatus::blocked;
    if ((base_is_blocked ? PlanStatus::blocked : job.status()) == status) hours += job.gpu_hours();
  }
  return hours;
}

bool Plan::has_inferred_nodes() const {
  return std::ranges::count(jobs, NodesSource::inferred, &JobPlan::nodes_source) > 0;
}

}  // namespace meshci
