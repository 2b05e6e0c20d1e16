#include "scheduler/policy/trials.h"

#include <algorithm>

#include "server/operations/start.h"
#include "store/history/recovery.h"

namespace meshci::operations {
namespace {

// A second plan, so that no other job's name depends on whether these are tried.
std::vector<PlannedJob> known_issue_jobs(const Request& request, const Planned& planned) {
  std::set<std::string> paths;
  for (const SkippedRecipe& skipped : planned.plan.skipped) {
    if (skipped.is_known_issue()) paths.insert(skipped.recipe);
  }
  if (paths.empty()) return {};
  recipes::Project project = planned.project;
  project.with_known_issues = true;
  auto whole = plan_project(request, std::move(project));
  std::vector<PlannedJob> jobs = whole ? std::move(whole->plan.jobs) : std::vector<PlannedJob>();
  std::erase_if(jobs, [&](const PlannedJob& job) {
    return !job.quarantine || !paths.contains(job.recipe) || job.needs || job.blocked() ||
           std::ranges::count(planned.plan.jobs, job.name, &PlannedJob::name) > 0;
  });
  return jobs;
}

// Of several, the one that asks for the most trials. None if that is every run, since the job then simply runs.
const Quarantine* quarantine_of(const PlannedJob& job, const std::vector<Quarantine>& holding) {
  const Quarantine* chosen = nullptr;
  for (const Quarantine& one : holding) {
    if (one.key == job.key() && (chosen == nullptr || one.every < chosen->every)) chosen = &one;
  }
  return job.quarantine || job.blocked() || chosen == nullptr || chosen->every == 1 ? nullptr : chosen;
}

policy::TrialCandidate candidate_of(const store::Store& store, const PipelineHeader& next, const PlannedJob& job,
                                    const Quarantine* quarantine) {
  const history::PassStreak streak(store, next, job.key());
  const std::int64_t last = streak.last_run() == nullptr ? 0 : streak.last_run()->where.pipeline;
  return {.name = job.name,
          .gpu_hours = job.gpu_hours(),
          .every = quarantine != nullptr ? quarantine->every : next.policy.trials.every,
          .rested = store.timeline.nights_since(next.project, next.scope, next.source.branch, last),
          .passes = streak.passes(quarantine),
          .passes_needed = streak.passes_needed()};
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
  std::vector<Quarantine> holding = store.quarantines.all();
  std::erase_if(holding, [&](const Quarantine& one) { return one.project != plan.project || !one.holds_at(now); });
  std::vector<PlannedJob> known_issues = known_issue_jobs(request, planned);
  std::vector<const PlannedJob*> jobs;
  for (const auto* some : {&plan.jobs, &known_issues}) {
    for (const PlannedJob& job : *some) {
      if (job.quarantine || quarantine_of(job, holding) != nullptr) jobs.push_back(&job);
    }
  }
  if (jobs.empty()) return;
  const PipelineHeader next{.id = INT64_MAX,
                            .project = plan.project,
                            .scope = plan.scope,
                            .source = source_of(request, planned.project),
                            .policy = policy_of(request, planned.project)};
  if (!next.source.makes_history()) return;

  std::vector<policy::TrialCandidate> candidates;
  candidates.reserve(jobs.size());
  for (const PlannedJob* job : jobs)
    candidates.push_back(candidate_of(store, next, *job, quarantine_of(*job, holding)));
  const auto out = policy::sitting_out(candidates, policy::trial_budget(next.policy.trials, plan, candidates));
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

}  // namespace meshci::operations
