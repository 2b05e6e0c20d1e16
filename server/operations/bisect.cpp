#include "server/operations/bisection_choice.h"

#include <algorithm>

#include <fmt/core.h>

#include "server/operations/bisection_goal.h"
#include "store/history/bisections.h"

namespace meshci::operations {

Result<Bisection> stored_bisection(const store::Store& store, std::int64_t id) {
  std::vector<Bisection> all = store.bisections.all();
  const auto found = std::ranges::find(all, id, &Bisection::id);
  if (found != all.end()) return std::move(*found);
  return fail({.message = fmt::format("there is no bisection {}", id), .fix = "`meshci bisections` lists them"});
}

Result<Bisection> bisection_to_resume(const store::Store& store, std::int64_t id, const GivenLimits& given, Time now) {
  auto old = stored_bisection(store, id);
  if (!old || old->can_go_on() || (!given.fresh && !given.repeats)) return old;
  return Bisection{.goal = old->goal, .limits = old->limits, .branch = old->branch, .created_at = now};
}

Bisection bisection_to_run(const store::Store& store, Bisection asked, const GivenLimits& given) {
  auto earlier = history::find_bisection(store, asked.goal);
  if (!earlier) return asked;
  if (earlier->can_go_on()) {
    // A whole request has its own budget, or none. One that still runs is only being watched.
    if (earlier->status != BisectionStatus::running || !earlier->is_served) earlier->limits.gpu_hours.reset();
    return *earlier;
  }
  // Whoever asks again has mended something, and the stored results would only give the same answer.
  if (earlier->status == BisectionStatus::inconclusive && !given.repeats) asked.limits.fresh = true;
  return asked;
}

Bisection taken_over(Bisection bisection, const GivenLimits& given) {
  BisectionLimits& limits = bisection.limits;
  limits = {given.parallel.value_or(limits.parallel), given.gpu_hours ? given.gpu_hours : limits.gpu_hours,
            given.repeats ? given.repeats : limits.repeats, given.fresh || limits.fresh};
  bisection.is_served = false;
  bisection.after_pipeline.reset();
  return bisection;
}

}  // namespace meshci::operations
