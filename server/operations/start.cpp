#include "server/operations/start.h"

#include <fmt/core.h>

#include "scheduler/policy/budget.h"
#include "server/operations/revision.h"
#include "server/operations/selection.h"

namespace meshci::operations {
namespace {

void suggest_time_limits(Plan& plan, const store::Store& store) {
  constexpr int kPasses = 10;
  for (PlannedJob& job : plan.jobs) {
    if (job.blocked()) continue;
    if (auto warning = policy::suggest_time(job, store.runs.passing_times(plan, job, kPasses)))
      job.problems.push_back(std::move(*warning));
  }
}

// Since the scope last ran to its end, or else since the commit before this one.
Since since_last_run(const Request& request, const Plan& plan, const store::Store& store) {
  const auto last = store.timeline.last_commit(plan.project, plan.scope);
  return {request.tree, last.value_or(request.commit.value_or("HEAD") + "~1"), request.commit};
}

Result<void> check_retriable(const Request& request, const Pipeline& old, const store::Store& store) {
  const Source& source = old.source;
  const auto refuse = [&](const char* why, const char* fix) {
    return fail({.message = fmt::format("pipeline {} {}", old.id, why), .fix = fix});
  };
  // Only the service has its secrets, and the rules that confine a pull request's code.
  if (source.trigger && !request.served_project) return refuse("is the service's", "give --server");
  if (!old.ended()) return refuse("is still running", "wait for it, or cancel it");
  if (source.purpose == Purpose::doctor) return refuse("only checked a cluster", "run `meshci doctor` again");
  if (source.purpose == Purpose::bisection) return refuse("belongs to a bisection", "run `meshci bisect` again");
  if (source.dirty) return refuse("ran on files that were not committed", "run its jobs with `meshci run --job`");
  if (!source.trigger || !source.trigger->pull_request) return {};
  const store::PipelineFilter same_pull{
      .line = {.project = old.project}, .purpose = "pull_request", .pull_request = source.trigger->pull_request};
  if (store.listings.pipelines(same_pull, INT64_MAX, 1).at(0) == old.id) return {};
  return refuse("is not its pull request's latest", "retry the latest, or approve its commit again");
}

}  // namespace

Result<Planned> plan(const Request& request, const store::Store* store) {
  auto planned = request.commit && store != nullptr ? plan_commit(request, *request.commit, store->state())
                                                    : plan_request(request);
  if (!planned) return planned;
  if (request.changed_since) {
    if (const auto kept = keep_only_changed(request, *planned, store); !kept) return fail(kept.error());
  }
  if (store != nullptr) suggest_time_limits(planned->plan, *store);
  return planned;
}

Result<Prepared> start(const Request& request, const store::Store& store, Time now) {
  auto planned = plan(request, &store);
  if (!planned) return fail(planned.error());
  return start(request, std::move(*planned), store, now);
}

Result<Prepared> start(const Request& request, Planned planned, const store::Store& store, Time now) {
  if (const auto runnable = check_runnable(request, planned); !runnable) return fail(runnable.error());
  choose_trials(request, planned, store, now);
  if (!planned.plan.selection)
    mark_touched(planned.plan, planned.project, since_last_run(request, planned.plan, store));
  return prepare_pipeline(request, std::move(planned), store.state(), now);
}

Result<Request> retry(Request request, const Pipeline& old, const store::Store& store) {
  if (const auto fit = check_retriable(request, old, store); !fit) return fail(fit.error());
  const Source& source = old.source;
  request.commit = source.commit;
  request.branch = source.branch;
  request.purpose = source.purpose;
  request.cluster = source.cluster;
  request.rehearse = source.rehearsal;
  request.retries = old.policy.retries;
  request.hold_after = old.policy.hold_after;
  request.gpu_hours = old.policy.gpu_hours;
  // The status of a pull request covers every job, so its retry leaves out none that did not pass.
  const bool takes_all = request.jobs.empty() || source.purpose == Purpose::pull_request;
  for (const Job& job : old.jobs) {
    if (takes_all && job.status != JobStatus::passed && !job.plan.quarantine) request.jobs.push_back(job.plan.name);
  }
  if (request.jobs.empty())
    return fail(
        {.message = fmt::format("every job of pipeline {} has passed", old.id), .fix = "name those to run again"});
  // Its tree may have gone since.
  return load_project(request).map([&](const recipes::Project& /*project*/) { return request; });
}

}  // namespace meshci::operations
