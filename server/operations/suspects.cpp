#include "server/operations/suspects.h"

#include <algorithm>
#include <ranges>

#include "store/history/morning.h"

namespace meshci::operations {
namespace {

constexpr int kMostSuspects = 100;

// Whether the job's failure is this night's news, and may be the code's doing.
bool was_just_broken(const store::Store& store, const Pipeline& night, const Job& job, const MorningIncident& entry) {
  const Diagnosis* diagnosis = job.diagnosis();
  if (entry.is_flaky || !job.broken() || diagnosis == nullptr || diagnosis->is_infrastructure() ||
      diagnosis->signature != entry.incident.signature)
    return false;
  if (entry.incident.status == IncidentStatus::is_new) return true;
  const std::vector<Run> before = store.runs.matching(store::RunQuery::before(night, job.plan.key(), 1));
  return !before.empty() && before.front().passed();
}

// `night` has all its jobs, even if the report is one owner's.
void add_self_check(const store::Store& store, const Pipeline& night, Morning& morning) {
  std::vector<const Job*> broken;
  std::map<std::string, Suspects*> suspects_of;
  for (auto* list : {&morning.is_new, &morning.still_failing}) {
    for (MorningIncident& entry : *list) {
      for (const Job& job : morning.pipeline.jobs) {
        if (!entry.suspects || !was_just_broken(store, night, job, entry)) continue;
        broken.push_back(&job);
        suspects_of[job.plan.name] = &*entry.suspects;
      }
    }
  }
  for (const std::string& job : unselected_among(store, night, broken))
    suspects_of.at(job)->unselected_jobs.push_back(job);
}

}  // namespace

const Pipeline& SuspectFinder::pipeline(std::int64_t id) {
  if (!pipelines_.contains(id)) pipelines_.emplace(id, store_.pipelines.find(id).value());
  return pipelines_.at(id);
}

std::optional<Suspects> SuspectFinder::between(std::int64_t earlier, std::int64_t later,
                                               const std::vector<std::string>& jobs) {
  const Source from = store_.pipelines.header(earlier).value().source;
  const Source to = store_.pipelines.header(later).value().source;
  const auto [entry, is_new] = logs_.try_emplace({earlier, later});
  if (is_new) entry->second = platform::git_log(to.tree, from.commit, to.commit, kMostSuspects);
  const std::optional<platform::GitLog>& log = entry->second;
  if (!log) return std::nullopt;

  Suspects suspects{.total = log->total};
  suspects.commits.reserve(log->newest.size());
  for (const auto& [hash, title] : log->newest) suspects.commits.push_back({hash, title.subject, title.author});
  // A pull request's files are parsed only in its sandbox, and its runs write their own records.
  if (suspects.commits.empty() || jobs.empty() || from.purpose == Purpose::pull_request ||
      to.purpose == Purpose::pull_request)
    return suspects;

  CommitRanker ranker(store_, pipeline(later), deadline_);
  std::set<JobKey> keys;
  // A job's name can differ between the two.
  for (const std::int64_t id : {later, earlier}) {
    for (const Job& job : pipeline(id).jobs) {
      if (!keys.contains(job.plan.key()) && std::ranges::count(jobs, job.plan.name) == 0) continue;
      keys.insert(job.plan.key());
      ranker.add_run(job);
    }
  }
  for (SuspectCommit& commit : suspects.commits) ranker.rank(commit);
  std::ranges::stable_sort(suspects.commits, {}, &SuspectCommit::relevance);
  return suspects;
}

Morning morning_report(const store::Store& store, const Pipeline& pipeline, const std::optional<std::string>& owner) {
  Morning morning = history::morning_after(store, pipeline, owner);
  if (pipeline.source.dirty) return morning;
  SuspectFinder finder(store);
  for (auto* list : {&morning.is_new, &morning.still_failing}) {
    for (MorningIncident& entry : *list) {
      const Incident& incident = entry.incident;
      if (incident.last_good && incident.last_good->commit != incident.first.commit)
        entry.suspects = finder.between(incident.last_good->pipeline, incident.first.pipeline, incident.jobs);
    }
  }
  for (auto* list : {&morning.regressed, &morning.suspect, &morning.improved, &morning.drifting}) {
    for (Shift& shift : *list) {
      if (shift.from.commit != shift.to.commit)
        shift.suspects = finder.between(shift.from.pipeline, shift.to.pipeline, {shift.job});
    }
  }
  if (pipeline.source.makes_history()) add_self_check(store, pipeline, morning);
  return morning;
}

std::vector<std::string> likely_commits(const store::Store& store, const BisectionGoal& goal,
                                        const std::vector<std::string>& commits) {
  std::map<std::string, Run> latest;
  for (const Run& run : store.runs.at_commits(goal, {goal.good, goal.bad})) {
    if (run.purpose != Purpose::pull_request) latest[run.where.commit] = run;
  }
  if (latest.empty()) return {};
  Pipeline pipeline = store.pipelines.find(latest.begin()->second.where.pipeline).value();
  pipeline.source.tree = goal.tree;
  CommitRanker ranker(store, pipeline, CommitRanker::Clock::now() + CommitRanker::kPatience);
  for (const auto& entry : latest) ranker.add_run(store.jobs.find(entry.second.job_id).value());
  std::vector<std::string> likely;
  for (const std::string& hash : commits | std::views::drop(1)) {
    SuspectCommit commit{hash};
    ranker.rank(commit);
    if (commit.relevance == Relevance::ran) likely.push_back(hash);
  }
  return likely;
}

}  // namespace meshci::operations
