#include "server/operations/bisect.h"

#include "store/history/bisections.h"
#include "store/history/lookup.h"

namespace meshci::operations {
namespace {

Result<Bisection> bisection_to_resume(const BisectRequest& asked, const store::Store& store, Time now) {
  auto old = history::find_bisection(store, asked.resume.value());
  if (!old || old->can_go_on() || (!asked.fresh && !asked.repeats)) return old;
  return Bisection{.goal = old->goal, .limits = old->limits, .branch = old->branch, .created_at = now};
}

Result<Bisection> bisection_to_run(const Request& request, const BisectRequest& asked, const store::Store& store,
                                   Time now) {
  auto wanted = new_bisection(request, asked, store, now);
  auto earlier = wanted ? history::find_bisection(store, wanted->goal) : std::nullopt;
  if (!earlier) return wanted;
  if (earlier->can_go_on()) {
    // A whole request has its own budget, or none. One that the service still runs is only being watched.
    if (earlier->status != BisectionStatus::running || !earlier->is_served) earlier->limits.gpu_hours.reset();
    return *earlier;
  }
  // Whoever asks again has mended something, and the stored results would only give the same answer.
  if (earlier->status == BisectionStatus::inconclusive && !asked.repeats) wanted->limits.fresh = true;
  return wanted;
}

}  // namespace

Result<Bisection> bisect(const Request& request, const BisectRequest& asked, const store::Store& store, Time now) {
  if (!asked.resume && request.jobs.empty()) {
    return fail({.message = "there is no job to bisect",
                 .fix = "name one with --job, or an unfinished bisection with --resume"});
  }
  auto bisection = asked.resume ? bisection_to_resume(asked, store, now) : bisection_to_run(request, asked, store, now);
  if (!bisection || !bisection->can_go_on()) return bisection;
  BisectionLimits& limits = bisection->limits;
  limits = {asked.parallel.value_or(limits.parallel), asked.gpu_hours ? asked.gpu_hours : limits.gpu_hours,
            asked.repeats ? asked.repeats : limits.repeats, asked.fresh || limits.fresh};
  // It is now the caller's, and no longer spends a pipeline's budget.
  bisection->is_served = false;
  bisection->after_pipeline.reset();
  return bisection;
}

}  // namespace meshci::operations
