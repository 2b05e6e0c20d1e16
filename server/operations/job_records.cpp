#include "server/operations/job_records.h"

#include "common/core/json.h"
#include "common/core/text.h"
#include "common/platform/git.h"
#include "store/history/code_records.h"

namespace meshci::operations {
namespace {

// Both `main` and `origin/main` name the branch main.
std::optional<std::string> branch_named(const platform::Path& repository, const std::string& revision) {
  if (revision == "HEAD") return std::nullopt;
  const std::string ref = platform::git(repository, {"rev-parse", "--verify", "--quiet", "--symbolic-full-name",
                                                     "--end-of-options", revision.c_str()})
                              .value_or("");
  std::string_view rest = ref;
  take_until(rest, '/');
  const std::string_view kind = take_until(rest, '/');
  if (kind == "remotes") take_until(rest, '/');
  return kind == "heads" || kind == "remotes" ? std::optional<std::string>(rest) : std::nullopt;
}

std::vector<std::string> branches_to_try(const Request& request, const Plan& plan, const store::Store* store) {
  if (request.purpose == Purpose::pull_request) return {request.branch.value_or("")};
  if (const auto named = branch_named(request.tree, request.changed_since.value())) return {*named};
  std::vector<std::string> branches;
  const auto own =
      request.branch ? request.branch : platform::git(request.tree, {"symbolic-ref", "--quiet", "--short", "HEAD"});
  const auto night =
      store == nullptr ? std::nullopt : store->timeline.latest_night({.project = plan.project, .scope = plan.scope});
  if (night) branches.push_back(store->pipelines.header(*night).value().source.branch);
  if (own && (branches.empty() || branches.front() != *own)) branches.push_back(*own);
  return branches;
}

// How a job is judged has no bearing on the code that it runs.
std::string what_it_runs(Work work) {
  work.expectation = {};
  work.triage_rules.clear();
  work.step_patterns.clear();
  return encode(work);
}

}  // namespace

bool is_same_work(const JobPlan& job, const Work& work, const store::Store& store, std::int64_t earlier_job_id) {
  const JobPlan earlier = store.jobs.find(earlier_job_id).value().plan;
  return earlier.nodes == job.nodes && earlier.gpus_per_node == job.gpus_per_node &&
         what_it_runs(store.jobs.work_of(earlier_job_id)) == what_it_runs(work);
}

const JobRecord* JobRecords::of(const JobPlan& job) const {
  const auto found = by_job.find(job.name);
  return found == by_job.end() ? nullptr : &found->second;
}

JobRecords records_for(const Request& request, const Plan& plan, const store::Store* store) {
  std::vector<JobKey> keys;
  keys.reserve(plan.jobs.size());
  for (const PlannedJob& job : plan.jobs) keys.push_back(job.key());
  JobRecords records;
  std::map<JobKey, history::RecordedRun> runs;
  for (const std::string& branch : branches_to_try(request, plan, store)) {
    auto there = store == nullptr ? runs : history::latest_records(*store, plan.project, branch, plan.scope, keys);
    if (records.branch && there.size() <= runs.size()) continue;
    records.branch = branch;
    runs = std::move(there);
  }
  if (records.branch == "") records.branch.reset();
  if (store == nullptr) return records;
  for (const PlannedJob& job : plan.jobs) {
    const auto found = runs.find(job.key());
    if (found == runs.end()) continue;
    const history::RecordedRun& run = found->second;
    records.by_job[job.name] = {run.record, run.where.commit, is_same_work(job, job.work, *store, run.job_id)};
  }
  return records;
}

}  // namespace meshci::operations
