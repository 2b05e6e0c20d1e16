#include "store/history/recovery.h"

#include "analysis/regression/flaky.h"
#include "store/history/review.h"

namespace meshci::history {

PassStreak::PassStreak(const store::Store& store, const PipelineHeader& pipeline, const JobKey& key) : store_(store) {
  const auto query = store::RunQuery::through(pipeline, key, regression::kFlakyRuns);
  runs_ = store.runs.matching(query);
  const double rate = flakiness_of(store, query).value_or(Flakiness{}).rate();
  passes_needed_ = regression::passes_needed(pipeline.policy.trials, rate);
}

int PassStreak::passes(const Quarantine* quarantine) const {
  int count = 0;
  for (const Run& run : runs_) {
    if (run.diagnosis && run.diagnosis->is_infrastructure()) continue;
    if (!run.passed()) break;
    if (quarantine != nullptr ? run.where.time < quarantine->created_at
                              : !store_.jobs.find(run.job_id).value().plan.quarantine)
      break;
    ++count;
  }
  return count;
}

std::vector<QuarantinedJob> quarantined_jobs_after(const store::Store& store, const Pipeline& pipeline) {
  std::vector<QuarantinedJob> all;
  const auto add = [&](const JobPlan& job, const PassStreak& streak, const Quarantine* quarantine) {
    all.push_back({job.name, quarantine != nullptr ? quarantine->owner : job.owner,
                   quarantine != nullptr ? quarantine->reason : job.quarantine.value_or(""),
                   quarantine != nullptr ? std::optional(*quarantine) : std::nullopt, streak.passes(quarantine),
                   streak.passes_needed()});
  };
  for (const Job& job : pipeline.jobs) {
    if (!job.plan.quarantine && job.quarantines.empty()) continue;
    const PassStreak streak(store, pipeline, job.plan.key());
    if (job.plan.quarantine) add(job.plan, streak, nullptr);
    for (const Quarantine& quarantine : job.quarantines) {
      add(job.plan, streak, &quarantine);
      if (quarantine.branch != pipeline.source.branch) all.back().passes = 0;
    }
  }
  for (const SkippedRecipe& skipped : pipeline.skipped) {
    if (!skipped.is_known_issue()) continue;
    for (const Cluster& cluster : pipeline.clusters) {
      const PassStreak streak(store, pipeline, {skipped.recipe, skipped.variant, cluster.name});
      if (streak.passes(nullptr) > 0) add(store.jobs.find(streak.last_run()->job_id).value().plan, streak, nullptr);
    }
  }
  return all;
}

}  // namespace meshci::history
