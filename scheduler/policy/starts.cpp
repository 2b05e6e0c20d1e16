#include <algorithm>
#include <cassert>

#include <fmt/core.h>

#include "scheduler/policy/budget.h"
#include "scheduler/policy/hosts.h"
#include "scheduler/policy/moves.h"

namespace meshci::policy {
namespace {

// The queued jobs that need only free nodes and budget, in starting order. Adds the moves that cancel or skip others.
std::vector<const Job*> ready_jobs(const Pipeline& pipeline, std::vector<Move>& moves) {
  std::vector<const Job*> ready;
  for (const Job* job : starting_order(pipeline)) {
    const Job* base = base_of(pipeline, *job);
    if (pipeline.cancel_requested_at) {
      moves.emplace_back(CancelJob{job});
    } else if (base != nullptr && base->status == JobStatus::skipped && base->withheld != Withheld::no) {
      moves.emplace_back(
          WithholdJob{job, base->withheld, fmt::format("it needs {}, which was left out", base->plan.name)});
    } else if (base != nullptr && base->status != JobStatus::passed) {
      if (base->ended())
        moves.emplace_back(SkipJob{job, fmt::format("it needs {}, which did not pass", base->plan.name)});
    } else if (!pipeline.abandoned) {
      ready.push_back(job);
    }
  }
  return ready;
}

// Held jobs wait for as long as the results of others could lift the hold, and are then skipped.
void apply_hold(const Pipeline& pipeline, const Cluster& cluster, std::vector<const Job*>& ready,
                std::vector<Move>& moves) {
  const auto hold = hold_on(pipeline, cluster);
  if (!hold) return;
  const auto is_here = [&](const Job& job) { return job.plan.cluster == cluster.name; };
  const auto is_held = [&](const Job* job) { return is_here(*job) && hold->covers(*job); };
  const bool may_lift = std::ranges::any_of(ready, [&](const Job* job) { return is_here(*job) && !is_held(job); }) ||
                        std::ranges::any_of(pipeline.jobs, [&](const Job& job) {
                          return is_here(job) && job.status == JobStatus::running;
                        });
  for (const Job* job : ready) {
    if (is_held(job) && !may_lift) moves.emplace_back(WithholdJob{job, Withheld::held, hold->reason});
  }
  std::erase_if(ready, is_held);
}

// A job that waits for its base may start later, and its share of the budget must still be there.
void keep_for_followers(const Pipeline& pipeline, const std::vector<const Job*>& ready, Budget& budget) {
  for (const Job& job : pipeline.jobs) {
    const Job* base = job.status == JobStatus::queued && job.plan.choice ? base_of(pipeline, job) : nullptr;
    if (base != nullptr && (base->status == JobStatus::running || std::ranges::count(ready, base) > 0))
      budget.keep_for(job);
  }
}

}  // namespace

const Job* base_of(const Pipeline& pipeline, const Job& job) {
  if (!job.plan.needs) return nullptr;
  const auto found =
      std::ranges::find_if(pipeline.jobs, [&](const Job& other) { return other.plan.name == job.plan.needs; });
  assert(found != pipeline.jobs.end());
  return &*found;
}

void add_starts(const Pipeline& pipeline, const std::vector<Visit>& visits, Time now, Occupancy& occupancy,
                std::vector<Move>& moves) {
  std::vector<const Job*> ready = ready_jobs(pipeline, moves);
  std::map<std::string, std::vector<Exclusion>> excluded;
  for (const Cluster& cluster : pipeline.clusters) {
    apply_hold(pipeline, cluster, ready, moves);
    for (const Exclusion& one : excluded[cluster.name] = exclusions_of(pipeline.project, cluster, visits, now)) {
      if (std::ranges::count(pipeline.exclusions, one) == 0) moves.emplace_back(NoteExclusion{&pipeline, one});
    }
  }

  Budget budget(pipeline);
  keep_for_followers(pipeline, ready, budget);
  std::set<std::string> kept_for_a_retry;
  for (const Job* job : ready) {
    const Cluster& cluster = pipeline.cluster_of(*job);
    if (!budget.may_yet_fit(*job)) moves.emplace_back(WithholdJob{job, Withheld::over_budget, budget.refusal(*job)});
    if (!budget.fits_now(*job) || (job->failures() == 0 && kept_for_a_retry.contains(cluster.name))) {
      budget.keep_for(*job);
      continue;
    }
    auto avoided = hosts_to_avoid(cluster, *job, excluded[cluster.name]);
    if (auto placement = occupancy.place(pipeline.project, cluster, job->plan, std::move(avoided))) {
      budget.reserve(*job);
      moves.emplace_back(StartAttempt{&pipeline, job, std::move(*placement)});
    } else {
      budget.keep_for(*job);
      if (job->failures() > 0) kept_for_a_retry.insert(cluster.name);
    }
  }
}

}  // namespace meshci::policy
