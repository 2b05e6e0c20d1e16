#include "core/plan.h"

#include <algorithm>

namespace meshci {

PlanStatus PlannedJob::status() const {
  if (quarantine) return PlanStatus::quarantined;
  return blocked() ? PlanStatus::blocked : PlanStatus::ready;
}

double PlannedJob::gpu_hours() const {
  return world_size() * std::chrono::duration<double, std::chrono::hours::period>(time_limit).count();
}

double Plan::gpu_hours(PlanStatus status) const {
  double hours = 0;
  for (const PlannedJob& job : jobs) hours += job.status() == status ? job.gpu_hours() : 0;
  return hours;
}

bool Plan::has_inferred_nodes() const {
  return std::ranges::count(jobs, NodesSource::inferred, &PlannedJob::nodes_source) > 0;
}

}  // namespace meshci
