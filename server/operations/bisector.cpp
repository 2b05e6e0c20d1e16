#include "server/operations/bisector.h"

#include <algorithm>
#include <utility>

#include "analysis/regression/flaky.h"
#include "analysis/regression/metrics.h"
#include "common/core/words.h"
#include "common/platform/git.h"
#include "common/platform/lock.h"
#include "scheduler/workspace/workspace.h"
#include "server/operations/revision.h"
#include "server/operations/suspects.h"
#include "store/history/review.h"
#include "store/sql/attendance.h"

namespace meshci::operations {
namespace {

// With no threshold, ends that hardly differ would have it chase noise to some innocent commit.
bool ends_are_alike(const BisectionGoal& goal, const policy::Judgement& judgement) {
  const auto one = judgement.values.front();
  const auto other = judgement.values.back();
  const auto kind = regression::kind_of(goal.metric.value_or(""));
  return kind && !goal.threshold && one && other && !kind->is_notable(*one, *other);
}

double gpu_hours_at_most(const Pipeline& pipeline) {
  double hours = 0;
  for (const Job& job : pipeline.jobs) hours += job.status == JobStatus::blocked ? 0 : job.plan.gpu_hours();
  return hours;
}

}  // namespace

Result<Bisector> Bisector::open(store::Store& store, Bisection bisection, const Request& served) {
  auto candidates = candidates_of(bisection.goal);
  if (!candidates) return fail(candidates.error());
  if (bisection.id == 0) bisection.id = store.bisections.add(bisection);
  const platform::Path path = store.state().bisection_lock(bisection.id);
  std::filesystem::create_directories(path.parent_path());
  auto lock = platform::try_lock(path);
  if (!lock) {
    return fail({.message = "bisection " + std::to_string(bisection.id) + " is being run by another meshci",
                 .fix = "`meshci bisections` shows how far it is"});
  }
  bisection.status = BisectionStatus::running;
  return Bisector(store, std::move(bisection), std::move(*candidates), std::move(*lock), served);
}

Bisector::Bisector(store::Store& store, Bisection bisection, Candidates candidates, platform::Descriptor lock,
                   Request served)
    : store_(&store),
      bisection_(std::move(bisection)),
      candidates_(std::move(candidates)),
      lock_(std::move(lock)),
      served_(std::move(served)) {
  for (std::size_t index = 0; index < candidates_.names.size(); ++index) places_[candidates_.names[index]] = index;
}

void Bisector::advance(Time now) {
  const auto ended = std::erase_if(attended_, [&](const auto& entry) {
    const Pipeline pipeline = store_->pipelines.find(entry.first).value();
    // Whoever cancels one of its runs does not want that run started again.
    if (pipeline.status == PipelineStatus::cancelled && !stopped_.contains(pipeline.id)) is_cancelled_ = true;
    return pipeline.ended();
  });
  if (ended == 0 && !attended_.empty()) return;
  while (step(now)) {
  }
  store_->bisections.update(bisection_);
}

void Bisector::cancel(Time now) {
  is_cancelled_ = true;
  step(now);
  store_->bisections.update(bisection_);
}

Bisector::Evidence Bisector::gather() {
  const BisectionGoal& goal = bisection_.goal;
  const Flakiness flaky = history::flakiness_of(*store_, {.project = goal.project,
                                                          .scope = goal.scope,
                                                          .key = goal.key,
                                                          .branch = bisection_.branch,
                                                          .limit = regression::kFlakyRuns})
                              .value_or(Flakiness{});
  Evidence evidence{.observations = {.finds_fix = goal.finds_fix,
                                     .by_metric = goal.metric.has_value(),
                                     .threshold = goal.threshold,
                                     .repeats = bisection_.limits.repeats,
                                     .flaky_signatures = flaky.signatures}};
  evidence.observations.seen.resize(candidates_.names.size());
  evidence.pipelines.resize(candidates_.names.size());
  for (const auto& [name, why] : bisection_.unplannable) {
    evidence.observations.unplannable.insert(places_.at(name));
    evidence.notes[places_.at(name)] = why;
  }
  bisection_.runs = bisection_.reused = 0;
  bisection_.gpu_hours = 0;
  for (const Pipeline& pipeline : store_->pipelines.of_bisection(bisection_)) add_own(pipeline, evidence);
  if (!bisection_.limits.fresh && goal.values.empty() && goal.todays_recipe.empty()) add_stored(evidence);
  return evidence;
}

void Bisector::add_own(const Pipeline& pipeline, Evidence& evidence) {
  const Source& source = pipeline.source;
  const std::size_t candidate =
      places_.at(source.variable.empty() ? source.commit : source.variable.substr(source.variable.find('=') + 1));
  bisection_.runs += std::ranges::any_of(pipeline.jobs, [](const Job& job) { return !job.attempts.empty(); }) ? 1 : 0;
  if (!pipeline.ended()) {
    if (!attended_.contains(pipeline.id)) {
      attended_.emplace(pipeline.id, store::attend(store_->state(), pipeline.id));
      if (pipeline.cancel_requested_at) stopped_.insert(pipeline.id);
    }
    evidence.running[candidate] = pipeline.id;
    evidence.promised_gpu_hours += gpu_hours_at_most(pipeline);
    return;
  }
  attended_.erase(pipeline.id);
  bisection_.gpu_hours += pipeline.gpu_hours_used();
  if (pipeline.status == PipelineStatus::cancelled) return;
  // The job comes after the one that it needs, and a failure of that one is its failure.
  const auto broken = std::ranges::find_if(pipeline.jobs, &Job::broken);
  observe(candidate, pipeline.id, broken == pipeline.jobs.end() ? pipeline.jobs.back() : *broken, evidence);
}

// A pass from before an upgrade says nothing of today, so only runs in the latest environment of either end count.
void Bisector::add_stored(Evidence& evidence) {
  std::vector<Run> runs = store_->runs.at_commits(bisection_.goal, candidates_.names);
  std::erase_if(runs, [](const Run& run) {
    return !run.variable.empty() || (run.diagnosis && run.diagnosis->is_infrastructure());
  });
  std::optional<std::string> surroundings;
  for (const Run& run : runs) {
    if (run.where.commit == bisection_.goal.good || run.where.commit == bisection_.goal.bad)
      surroundings = run.surroundings;
  }
  const std::int64_t first_own = evidence.pipelines.back().empty() ? INT64_MAX : evidence.pipelines.back().front();
  bool has_newer_run = false;
  for (const Run& run : runs) {
    const std::size_t candidate = places_.at(run.where.commit);
    const bool is_own = std::ranges::count(evidence.pipelines[candidate], run.where.pipeline) > 0 ||
                        attended_.contains(run.where.pipeline);
    if (is_own || run.surroundings != surroundings) continue;
    const std::size_t newer = candidates_.names.size() - 1;
    has_newer_run = has_newer_run || candidate == newer;
    observe(candidate, run.where.pipeline, store_->jobs.find(run.job_id).value(), evidence);
    policy::Observation& seen = evidence.observations.seen[candidate].back();
    seen.is_stored = true;
    seen.is_nightly = run.purpose != Purpose::bisection;
    // The night that began a baseline is what the later ones were compared with.
    seen.is_uncompared = seen.is_uncompared && !seen.is_nightly;
    seen.is_early = !has_newer_run && run.where.pipeline < first_own;
    ++bisection_.reused;
  }
}

void Bisector::observe(std::size_t candidate, std::int64_t pipeline, const Job& job, Evidence& evidence) const {
  policy::Observation& seen = evidence.observations.seen[candidate].emplace_back();
  evidence.pipelines[candidate].push_back(pipeline);
  const Diagnosis* diagnosis = job.diagnosis();
  // `job` may also be the one that the bisected job needs.
  const bool is_the_job = job.plan.key() == bisection_.goal.key || job.plan.name == bisection_.goal.job;
  if (diagnosis != nullptr) {
    seen = {.signature = diagnosis->signature, .is_void = diagnosis->is_infrastructure()};
    evidence.notes[candidate] = words_of(diagnosis->category) + ": " + diagnosis->summary;
    for (const Finding& finding : job.last_attempt()->findings) {
      if (is_the_job && diagnosis->category == Category::regression && finding.severity == Severity::error)
        seen.errors.push_back(finding.kind);
    }
  } else if (job.status != JobStatus::passed) {
    const bool is_blocked = job.status == JobStatus::blocked;
    seen = {.signature = is_blocked ? std::string(name_of(job.plan.problems.front().code)) : "skipped",
            .is_void = !is_blocked};
    evidence.notes[candidate] = is_blocked ? "blocked: " + job.plan.problems.front().message : job.reason;
    return;
  }
  seen.is_uncompared =
      std::ranges::count(job.last_attempt()->findings, FindingKind::baseline_restarted, &Finding::kind) > 0;
  const auto& metric = bisection_.goal.metric;
  if (!metric || !is_the_job || (diagnosis != nullptr && diagnosis->category != Category::regression)) return;
  const Attempt& attempt = *job.last_attempt();
  const Measurements measured = regression::measure(attempt, store_->attempts.curves_of(attempt.id).front(),
                                                    store_->jobs.work_of(job.id).expectation.tolerance);
  if (const auto found = measured.find(*metric); found != measured.end()) {
    seen.value = found->second;
  } else {
    evidence.notes[candidate] = "it gave no " + *metric;
  }
}

// The ends' runs say what the job ran, so the commits are ranked once both have been judged.
std::set<std::size_t> Bisector::likely(const policy::Judgement& judgement) {
  const std::vector<CommitVerdict>& verdicts = judgement.verdicts;
  const bool has_ends = verdicts.front() != CommitVerdict::untested && verdicts.back() != CommitVerdict::untested;
  const bool has_choice = bisection_.goal.values.empty() && verdicts.size() > 2;
  if (has_ends && has_choice && !is_cancelled_ && bisection_.likely.empty() && !std::exchange(has_ranked_, true))
    bisection_.likely = likely_commits(*store_, bisection_.goal, candidates_.names);
  std::set<std::size_t> places;
  for (const std::string& commit : bisection_.likely) places.insert(places_.at(commit));
  return places;
}

bool Bisector::step(Time now) {
  Evidence evidence = gather();
  const policy::Judgement judgement = policy::judge(evidence.observations);
  std::set<std::size_t> running;
  for (const auto& entry : evidence.running) running.insert(entry.first);
  policy::Search search = policy::search(candidates_.parents, judgement, bisection_.goal.finds_fix, running,
                                         bisection_.limits.parallel, likely(judgement));
  if (ends_are_alike(bisection_.goal, judgement)) {
    search = {.status = BisectionStatus::inconclusive, .to_stop = {running.begin(), running.end()}};
  } else if (is_cancelled_ && search.status == BisectionStatus::running) {
    search = {
        .status = BisectionStatus::cancelled, .suspects = search.suspects, .to_stop = {running.begin(), running.end()}};
  }
  record(evidence, judgement, search);
  for (const std::size_t candidate : search.to_stop) {
    stopped_.insert(evidence.running.at(candidate));
    store_->pipelines.request_cancel(evidence.running.at(candidate), now);
  }
  for (const std::size_t candidate : search.to_start) {
    const Start result = start(candidate, evidence.promised_gpu_hours, now);
    if (result == Start::unplannable) return true;
    if (result == Start::started) continue;
    if (attended_.empty()) bisection_.status = BisectionStatus::over_budget;
    break;
  }
  return false;
}

Bisector::Start Bisector::start(std::size_t candidate, double& promised_gpu_hours, Time now) {
  const BisectionGoal& goal = bisection_.goal;
  const std::string& name = candidates_.names[candidate];
  const std::optional<double> budget = bisection_.limits.gpu_hours;
  // A retry would be spent behind the budget's back. A run that the cluster fails is made again in any case.
  const Request request{.tree = goal.tree,
                        .project_file = goal.project_file,
                        .scope = goal.scope,
                        .cluster = goal.key.cluster,
                        .branch = bisection_.branch,
                        .jobs = {goal.job},
                        .retries = budget ? std::optional(0) : std::nullopt,
                        .purpose = Purpose::bisection,
                        .served_project = served_.served_project,
                        .secrets = served_.secrets,
                        .pull_rules = served_.pull_rules,
                        .mirror = served_.mirror};
  const bool is_value = !goal.values.empty();
  const Rerun rerun{request, {goal.key}, is_value ? goal.variable + "=" + name : "", goal.todays_recipe};
  const std::string& commit = is_value ? goal.commit : name;
  auto planned = plan_rerun(rerun, commit, store_->state());
  if (!planned || planned->plan.jobs.empty()) {
    bisection_.unplannable[name] = planned ? "it has no job " + goal.job : planned.error().message;
    return Start::unplannable;
  }
  add_new_warnings(warnings_, planned->warnings);
  NewPipeline pipeline = prepare_rerun(rerun, commit, std::move(*planned), store_->state(), now);
  bisection_.gpu_hours_a_run = gpu_hours_at_most(pipeline);
  if (budget && bisection_.gpu_hours + promised_gpu_hours + bisection_.gpu_hours_a_run > *budget) {
    workspace::tidy_workspaces(store_->state(), pipeline);
    return Start::over_budget;
  }
  promised_gpu_hours += bisection_.gpu_hours_a_run;
  pipeline.source.bisection = bisection_.id;
  auto [id, attendance] = store_->pipelines.add(pipeline);
  attended_.emplace(id, std::move(attendance));
  return Start::started;
}

void Bisector::record(const Evidence& evidence, const policy::Judgement& judgement, const policy::Search& search) {
  bisection_.status = search.status;
  bisection_.signature = judgement.signature;
  bisection_.suspects.clear();
  for (const std::size_t index : search.suspects) bisection_.suspects.push_back(candidates_.names[index]);
  bisection_.tested.clear();
  for (std::size_t index = 0; index < candidates_.names.size(); ++index) {
    const auto note = evidence.notes.find(index);
    if (evidence.pipelines[index].empty() && note == evidence.notes.end()) continue;
    bisection_.tested.push_back({candidates_.names[index], judgement.verdicts[index], evidence.pipelines[index],
                                 judgement.values[index], note == evidence.notes.end() ? "" : note->second,
                                 judgement.tallies[index]});
  }
  bisection_.culprit.reset();
  if (search.status != BisectionStatus::found) return;
  const std::string& name = bisection_.suspects.front();
  const auto title = bisection_.goal.values.empty() ? platform::git_title(bisection_.goal.tree, name)
                                                    : platform::GitTitle{.subject = bisection_.goal.variable};
  bisection_.culprit = {bisection_.id, name, title.subject, title.author};
}

}  // namespace meshci::operations
