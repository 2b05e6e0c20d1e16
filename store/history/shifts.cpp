#include <algorithm>

#include "analysis/regression/changes.h"
#include "store/history/bisections.h"
#include "store/history/review.h"

namespace meshci::history {
namespace {

std::optional<Culprit> culprit_of(const Shift& shift, const PipelineHeader& pipeline,
                                  const std::vector<Bisection>& bisections) {
  std::optional<Culprit> culprit;
  for (const Bisection& one : bisections) {
    const BisectionGoal& goal = one.goal;
    if (!one.culprit || goal.project != pipeline.project || goal.key != shift.key || goal.metric != shift.metric)
      continue;
    if (found_between(one, shift.from.commit, shift.to.commit)) culprit = one.culprit;
  }
  return culprit;
}

}  // namespace

std::vector<Shift> shifts_up_to(const store::Store& store, const Pipeline& pipeline, int runs) {
  const std::vector<Bisection> bisections = store.bisections.all();
  const std::int64_t news_since = store.timeline.news_since(pipeline);
  std::vector<Shift> all;
  for (const Job& job : pipeline.jobs) {
    for (const Series& series : store.runs.series_of(pipeline, job.plan.key(), runs)) {
      for (Shift& shift : regression::shifts_in(series, news_since)) {
        shift.job = job.plan.name;
        shift.owner = job.plan.owner;
        shift.from = store.timeline.milestone(shift.from.pipeline);
        shift.to = store.timeline.milestone(shift.to.pipeline);
        shift.culprit = culprit_of(shift, pipeline, bisections);
        all.push_back(std::move(shift));
      }
    }
  }
  std::ranges::stable_sort(all, std::greater(), [](const Shift& one) { return one.to.position; });
  return all;
}

void explain(const store::Store& store, const PipelineHeader& pipeline, Shift& shift) {
  const auto job_at = [&](const Milestone& where) {
    auto query = store::RunQuery::latest(pipeline, shift.key, 1);
    query.up_to = where.pipeline;
    const std::vector<Run> runs = store.runs.matching(query);
    return runs.empty() ? std::nullopt : store.jobs.find(runs.front().job_id);
  };
  const auto before = job_at(shift.from);
  const auto after = job_at(shift.to);
  if (before && after) shift.contrast = contrast_between(store, {*before, shift.from}, {*after, shift.to});
}

}  // namespace meshci::history
