#include "server/operations/pull_verdict.h"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "common/platform/git.h"
#include "scheduler/policy/excuses.h"
#include "server/operations/revision.h"
#include "store/history/known_failure.h"

namespace meshci::operations {
namespace {

class PullJudge {
 public:
  PullJudge(const store::Store& store, const Pipeline& pull, Request request, const std::string& base)
      : store_(store), pull_(pull), request_(std::move(request)), base_(base) {
    request_.branch = pull.source.branch;  // Its submodules are those that may be fetched.
  }

  PullVerdict verdict() && {
    for (const Job& job : pull_.jobs) {
      if (job.is_excused()) {
        if (job.broken() || job.withheld != Withheld::no) verdict_.excused.push_back(&job);
      } else if (job.status == JobStatus::blocked) {
        (is_blocked_on_base(job.plan) ? verdict_.on_base : verdict_.is_new).push_back(&job);
      } else if (job.status == JobStatus::failed) {
        list_for(job).push_back(&job);
      } else if (job.withheld != Withheld::no) {
        verdict_.withheld.push_back(&job);
      }
    }
    verdict_.excuses = excuses();
    return std::move(verdict_);
  }

 private:
  const Result<Planned>& plan_of(const std::string& commit) {
    if (!plans_.contains(commit)) plans_.emplace(commit, plan_commit(request_, commit, store_.state()));
    return plans_.at(commit);
  }

  // What the base branch has changed since the pull request left it is not the pull request's doing.
  std::vector<Excuse> excuses() {
    const std::string fork = platform::git_merge_base(request_.tree, base_, pull_.source.commit);
    const auto& before = plan_of(fork.empty() ? base_ : fork);
    const auto& after = plan_of(pull_.source.commit);
    if (before && after) return policy::excuses_between(before->plan, after->plan);
    return {{ExcuseKind::unknown, "", (before ? after : before).error().message}};
  }

  bool is_blocked_on_base(const JobPlan& job) {
    const auto& planned = plan_of(base_);
    return planned && std::ranges::any_of(planned->plan.jobs, [&](const PlannedJob& there) {
             return there.key() == job.key() && std::ranges::all_of(job.problems, [&](const Problem& one) {
                      return one.severity != Severity::error ||
                             std::ranges::count(there.problems, one.message, &Problem::message) > 0;
                    });
           });
  }

  bool last_failed_alike(const Job& job) const {
    auto last = store_.runs.latest_result(pull_.project, pull_.source.branch, pull_.scope, job.plan.key());
    if (!last) last = store_.runs.latest_result(pull_.project, pull_.source.branch, std::nullopt, job.plan.key());
    const auto there = last ? store_.jobs.find(last->job_id) : std::nullopt;
    return there && there->diagnosis() != nullptr && there->diagnosis()->signature == job.diagnosis()->signature;
  }

  // Only a run of the base's newest commit is evidence, since the last night's failure may have been fixed by now.
  std::vector<const Job*>& list_for(const Job& job) {
    const Diagnosis* diagnosis = job.diagnosis();
    // A job that the cluster ended has shown nothing, however often the cluster does that.
    if (diagnosis == nullptr || diagnosis->is_infrastructure()) return verdict_.is_new;
    std::vector<Run> runs =
        store_.runs.at_commits({.project = pull_.project, .scope = pull_.scope, .key = job.plan.key()}, {base_});
    std::erase_if(runs, [](const Run& run) {
      return !run.variable.empty() || (run.diagnosis && run.diagnosis->is_infrastructure());
    });
    if (runs.empty()) return last_failed_alike(job) ? verdict_.unconfirmed : verdict_.is_new;

    const Run& newest = runs.back();
    if (newest.passed() || newest.diagnosis->signature != diagnosis->signature) {
      if (last_failed_alike(job)) verdict_.notes[&job] = "the base branch had this failure, and no longer has";
      return verdict_.is_new;
    }
    const auto beyond = history::beyond_known_failure(store_, pull_, job, store_.jobs.work_of(job.id), newest.job_id,
                                                      newest.attempt_id);
    if (!beyond) return verdict_.on_base;
    verdict_.notes[&job] = fmt::format("the base branch fails too, and this is {}: {}",
                                       beyond->is_worse ? "worse" : "different", beyond->finding.message);
    return verdict_.is_new;
  }

  const store::Store& store_;
  const Pipeline& pull_;
  Request request_;
  const std::string& base_;
  std::map<std::string, Result<Planned>> plans_;  // By commit.
  PullVerdict verdict_;
};

}  // namespace

Pipeline with_earlier_results(const store::Store& store, Pipeline pull) {
  std::set<std::string> names;
  for (const Job& job : pull.jobs) names.insert(job.plan.name);
  for (auto id = pull.source.trigger.value().retry_of; id;) {
    Pipeline earlier = store.pipelines.find(*id).value();
    for (Job& job : earlier.jobs) {
      if (names.insert(job.plan.name).second) {
        pull.jobs.push_back(std::move(job));
      } else {
        std::ranges::find(pull.jobs, job.plan.name, [](const Job& one) { return one.plan.name; })->plan.choice =
            job.plan.choice;
      }
    }
    pull.skipped = std::move(earlier.skipped);
    pull.selection = std::move(earlier.selection);
    id = earlier.source.trigger.value().retry_of;
  }
  return pull;
}

PullVerdict verdict_on(const store::Store& store, const Pipeline& pull, const Request& request,
                       const std::string& base) {
  return PullJudge(store, pull, request, base).verdict();
}

}  // namespace meshci::operations
