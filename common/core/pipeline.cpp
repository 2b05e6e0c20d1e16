#include "common/core/pipeline.h"

#include <algorithm>

namespace meshci {
namespace {

double gpu_hours_of(const JobPlan& job, const Attempt& attempt) {
  if (!attempt.started_at || attempt.ended_at <= attempt.started_at) return 0;
  const std::chrono::duration<double, std::chrono::hours::period> held = *attempt.ended_at - *attempt.started_at;
  return job.world_size() * held.count();
}

}  // namespace

Time Attempt::time_at(const Moment& now) const {
  if (now.uptime.boot.empty() || now.uptime.boot != created_uptime.boot) return now.wall;
  return created_at + (now.uptime.length - created_uptime.length);
}

const Diagnosis* Job::diagnosis() const {
  return !attempts.empty() && attempts.back().diagnosis ? &*attempts.back().diagnosis : nullptr;
}

const Quarantine* Job::cover() const {
  if (status != JobStatus::failed || diagnosis() == nullptr) return nullptr;
  if (std::ranges::count(attempts.back().findings, FindingKind::beyond_quarantine, &Finding::kind) > 0) return nullptr;
  const auto found = std::ranges::find(quarantines, diagnosis()->signature, &Quarantine::signature);
  return found == quarantines.end() ? nullptr : &*found;
}

std::optional<Excused> Job::excused() const {
  if (!broken() || !is_excused()) return std::nullopt;
  return cover() != nullptr ? Excused::quarantined : Excused::allowed;
}

int Job::failures() const {
  return static_cast<int>(std::ranges::count_if(attempts, [](const Attempt& attempt) {
    return attempt.status == AttemptStatus::failed || attempt.status == AttemptStatus::lost;
  }));
}

double Job::gpu_hours_used() const {
  double hours = 0;
  for (const Attempt& attempt : attempts) hours += gpu_hours_of(plan, attempt);
  return hours;
}

double Pipeline::gpu_hours_used() const {
  double hours = 0;
  for (const Job& job : jobs) hours += job.gpu_hours_used();
  return hours;
}

double Pipeline::gpu_hours_lost() const {
  double hours = 0;
  for (const Job& job : jobs) {
    for (const Attempt& attempt : job.attempts) hours += attempt.diagnosis ? gpu_hours_of(job.plan, attempt) : 0;
  }
  return hours;
}

double Pipeline::gpu_hours_held_or_blocked() const {
  double hours = gpu_hours_held();
  for (const Job& job : jobs) hours += job.status == JobStatus::blocked ? job.plan.gpu_hours() : 0;
  return hours;
}

double Pipeline::gpu_hours_held() const {
  double hours = 0;
  for (const Job& job : jobs) hours += job.withheld == Withheld::held ? job.plan.gpu_hours() : 0;
  return hours;
}

}  // namespace meshci
