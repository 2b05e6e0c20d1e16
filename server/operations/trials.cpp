#include "driver/trials.h"

#include <algorithm>

#include "driver/review.h"
#include "regression/flaky.h"
#include "scheduler/trials.h"

namespace meshci::driver {
namespace {

bool is_known_issue(const SkippedRecipe& skipped) { return skipped.reason.starts_with(recipes::kKnownIssue); }

// One job's runs on a branch, up to and with a pipeline.
class Chart {
 public:
  Chart(const store::Store& store, const Pipeline& pipeline, const JobKey& key) : store_(store) {
    const auto query = store::RunQuery::through(pipeline, key, regression::kFlakyRuns);
    runs_ = store.runs(query);
    const double rate = flakiness_of(store, query).value_or(Flakiness{}).rate();
    passes_needed_ = scheduler::passes_needed(pipeline.policy.trials, rate);
  }

  const Run* last_run() const { return runs_.empty() ? nullptr : &runs_.front(); }
  int passes_needed() const { return passes_needed_; }

  // In a row, since the quarantine began, or with none since the job was turned off.
  int passes(const Quarantine* quarantine) const {
    int count = 0;
    for (const Run& run : runs_) {
      if (run.diagnosis && run.diagnosis->is_infrastructure()) continue;
      if (!run.passed()) break;
      if (quarantine != nullptr ? run.where.time < quarantine->created_at
                                : !store_.job(run.job_id).value().plan.quarantine)
        break;
      ++count;
    }
    return count;
  }

 private:
  const store::Store& store_;
  std::vector<Run> runs_;
  int passes_needed_;
};

// A second plan, so that no other job's name depends on whether these are tried.
std::vector<PlannedJob> known_issue_jobs(const Request& request, const Planned& planned) {
  if (std::ranges::none_of(planned.plan.skipped, is_known_issue)) return {};
  recipes::Project project = planned.project;
  project.with_known_issues = true;
  auto whole = plan_project(request, std::move(project));
  std::vector<PlannedJob> jobs = whole ? std::move(whole->plan.jobs) : std::vector<PlannedJob>();
  std::erase_if(jobs, [&](const PlannedJob& job) {
    return !job.quarantine.value_or("").starts_with(recipes::kKnownIssue) || job.needs || job.blocked() ||
           std::ranges::count(planned.plan.jobs, job.name, &PlannedJob::name) > 0;
  });
  return jobs;
}

// Of several, the one that asks for the most trials. None if that is every run: such a job is no patient.
const Quarantine* quarantine_of(const PlannedJob& job, const std::vector<Quarantine>& holding) {
  const Quarantine* chosen = nullptr;
  for (const Quarantine& one : holding) {
    if (one.key == job.key() && (chosen == nullptr || one.every < chosen->every)) chosen = &one;
  }
  return job.quarantine || job.blocked() || chosen == nullptr || chosen->every == 1 ? nullptr : chosen;
}

scheduler::Patient patient_of(const store::Store& store, const Pipeline& next, const PlannedJob& job,
                              const Quarantine* quarantine) {
  const Chart chart(store, next, job.key());
  const std::int64_t last = chart.last_run() == nullptr ? 0 : chart.last_run()->where.pipeline;
  return {.name = job.name,
          .gpu_hours = job.gpu_hours(),
          .every = quarantine != nullptr ? quarantine->every : next.policy.trials.every,
          .rested = store.runs_since(next.project, next.scope, next.source.branch, last),
          .passes = chart.passes(quarantine),
          .passes_needed = chart.passes_needed()};
}

void add_known_issue(PlannedJob job, const TrialPolicy& policy, Planned& planned) {
  Plan& plan = planned.plan;
  const auto is_its = [&](const SkippedRecipe& one) { return one.recipe == job.recipe && one.variant == job.variant; };
  if (planned.on_trial.contains(job.name)) {
    std::erase_if(plan.skipped, is_its);
    plan.jobs.push_back(std::move(job));
  } else if (job.gpu_hours() > policy.gpu_hours.value_or(INFINITY)) {
    for (SkippedRecipe& one : plan.skipped)
      one.reason += is_its(one) ? "; never tried, as it may take more than trials.gpu_hours" : "";
  }
}

}  // namespace

void choose_trials(const Request& request, Planned& planned, const store::Store& store, Time now) {
  Plan& plan = planned.plan;
  if (!request.jobs.empty() || request.changed_since || request.with_quarantined) return;
  std::vector<Quarantine> holding = store.quarantines();
  std::erase_if(holding, [&](const Quarantine& one) { return one.project != plan.project || !one.holds_at(now); });
  std::vector<PlannedJob> known_issues = known_issue_jobs(request, planned);
  std::vector<const PlannedJob*> jobs;
  for (const auto* some : {&plan.jobs, &known_issues}) {
    for (const PlannedJob& job : *some) {
      if (job.quarantine || quarantine_of(job, holding) != nullptr) jobs.push_back(&job);
    }
  }
  if (jobs.empty()) return;
  const Pipeline next{.id = INT64_MAX,
                      .project = plan.project,
                      .scope = plan.scope,
                      .source = source_of(request, planned.project),
                      .policy = policy_of(request, planned.project)};
  if (!next.source.makes_history()) return;

  std::vector<scheduler::Patient> patients;
  patients.reserve(jobs.size());
  for (const PlannedJob* job : jobs) patients.push_back(patient_of(store, next, *job, quarantine_of(*job, holding)));
  const auto out = scheduler::sitting_out(patients, scheduler::trial_budget(next.policy.trials, plan, patients));
  for (const PlannedJob* job : jobs) {
    const auto why = out.find(job->name);
    if (why == out.end()) {
      planned.on_trial.insert(job->name);
    } else if (!why->second.empty()) {
      const std::string reason = job->quarantine ? *job->quarantine : quarantine_of(*job, holding)->reason;
      planned.sitting_out[job->name] = "quarantined: " + reason + "; " + why->second;
    }
  }
  for (PlannedJob& job : known_issues) add_known_issue(std::move(job), next.policy.trials, planned);
}

std::vector<Convalescent> convalescents_after(const store::Store& store, const Pipeline& pipeline) {
  std::vector<Convalescent> all;
  const auto add = [&](const PlannedJob& job, const Chart& chart, const Quarantine* quarantine) {
    all.push_back({job.name, quarantine != nullptr ? quarantine->owner : job.owner,
                   quarantine != nullptr ? quarantine->reason : job.quarantine.value_or(""),
                   quarantine != nullptr ? std::optional(*quarantine) : std::nullopt, chart.passes(quarantine),
                   chart.passes_needed()});
  };
  for (const Job& job : pipeline.jobs) {
    if (!job.plan.quarantine && job.quarantines.empty()) continue;
    const Chart chart(store, pipeline, job.plan.key());
    if (job.plan.quarantine) add(job.plan, chart, nullptr);
    for (const Quarantine& quarantine : job.quarantines) {
      add(job.plan, chart, &quarantine);
      if (quarantine.branch != pipeline.source.branch) all.back().passes = 0;
    }
  }
  for (const SkippedRecipe& skipped : pipeline.skipped) {
    if (!is_known_issue(skipped)) continue;
    for (const Cluster& cluster : pipeline.clusters) {
      const Chart chart(store, pipeline, {skipped.recipe, skipped.variant, cluster.name});
      if (chart.passes(nullptr) > 0) add(store.job(chart.last_run()->job_id).value().plan, chart, nullptr);
    }
  }
  return all;
}

}  // namespace meshci::driver
