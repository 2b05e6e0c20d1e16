#include "driver/pull_verdict.h"

#include <algorithm>

#include "driver/diff.h"

namespace meshci::driver {
namespace {

bool is_broken_alike(const Job& job, const Job& there) {
  if (job.status != there.status) return false;
  if (job.diagnosis() != nullptr && there.diagnosis() != nullptr)
    return job.diagnosis()->signature == there.diagnosis()->signature;
  return std::ranges::all_of(job.plan.problems, [&](const Problem& one) {
    return one.severity != Severity::error ||
           std::ranges::count(there.plan.problems, one.message, &Problem::message) > 0;
  });
}

}  // namespace

PullVerdict verdict_on(const store::Store& store, const Pipeline& pull) {
  auto night = store.latest_night({pull.source.branch, pull.project, pull.scope});
  if (!night) night = store.latest_night({pull.source.branch, pull.project});
  const Pipeline base = night ? store.pipeline(*night).value() : Pipeline{};
  PullVerdict verdict;
  for (const Job& job : pull.jobs) {
    if (!job.broken()) continue;
    const Job* there = counterpart(job, base);
    const bool is_on_base = there != nullptr && is_broken_alike(job, *there);
    (job.is_excused() ? verdict.excused : is_on_base ? verdict.on_base : verdict.is_new).push_back(&job);
  }
  for (const SkippedRecipe& one : pull.skipped) {
    const bool ran = std::ranges::any_of(
        base.jobs, [&](const Job& job) { return job.plan.recipe == one.recipe && job.plan.variant == one.variant; });
    (ran && one.is_unplaced ? verdict.lost : verdict.skipped).push_back(&one);
  }
  return verdict;
}

}  // namespace meshci::driver
