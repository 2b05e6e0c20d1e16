#include "store/history/morning.h"
#include "store/history/review.h"

namespace meshci::history {
namespace {

// What the runs after one pipeline say of its jobs.
class LaterRuns {
 public:
  LaterRuns(const store::Store& store, const Pipeline& pipeline)
      : store_(store), pipeline_(pipeline), position_(store.timeline.milestone(pipeline.id).position) {
    for (const Job& job : pipeline.jobs) jobs_[job.plan.name] = &job;
  }

  // An incident's jobs, by whether they have last passed, last failed so, or done neither since.
  struct Parts {
    std::vector<const Job*> passing;
    std::vector<const Job*> failing;
    std::vector<const Job*> unknown;
    Milestone passed_at;
  };

  Parts parts_of(const Incident& incident) const {
    Parts parts;
    for (const std::string& name : incident.jobs) {
      const auto job = jobs_.find(name);
      if (job == jobs_.end()) continue;
      const auto run = last_word_on(*job->second, incident.signature);
      (!run ? parts.unknown : run->passed() ? parts.passing : parts.failing).push_back(job->second);
      if (run && run->passed() && run->where.position > parts.passed_at.position) parts.passed_at = run->where;
    }
    return parts;
  }

  bool is_unblocked(const std::string& name) const {
    const auto later = result_of(name);
    return later && store_.jobs.find(later->job_id).value().status != JobStatus::blocked;
  }

  bool is_undone(const Shift& shift) const {
    const auto later = result_of(shift.job);
    if (!later) return false;
    const PipelineHeader header = store_.pipelines.header(later->where.pipeline).value();
    const Pipeline newest{header, store_.pipelines.jobs_in(header, {later->job_id})};
    for (const Shift& one : shifts_up_to(store_, newest, kRecentRuns)) {
      if (one.metric == shift.metric && one.kind == ChangeKind::confirmed) return !one.is_worse;
    }
    return true;
  }

 private:
  // A job that fails in another way may not have got as far.
  std::optional<Run> last_word_on(const Job& job, const std::string& signature) const {
    for (Run& run : store_.runs.matching(store::RunQuery::latest(pipeline_, job.plan.key(), kRecentRuns))) {
      if (run.where.position <= position_) break;
      if (!run.diagnosis || run.diagnosis->signature == signature) return std::move(run);
    }
    return std::nullopt;
  }

  std::optional<store::JobPlace> result_of(const std::string& name) const {
    const auto found = store_.runs.latest_result(pipeline_.project, pipeline_.source.branch, pipeline_.scope,
                                                 jobs_.at(name)->plan.key());
    return found && found->where.position > position_ ? found : std::nullopt;
  }

  const store::Store& store_;
  const Pipeline& pipeline_;
  std::int64_t position_;
  std::map<std::string, const Job*> jobs_;
};

std::vector<const Job*> joined_jobs(std::vector<const Job*> some, const std::vector<const Job*>& more) {
  some.insert(some.end(), more.begin(), more.end());
  return some;
}

// The part of an incident whose jobs have passed in later runs.
Incident passed_since(const Incident& incident, const LaterRuns::Parts& parts, const std::string& scope) {
  Incident over = narrowed(incident, parts.passing);
  over.status = IncidentStatus::fixed;
  over.fixed = parts.passed_at;
  over.recoveries.clear();
  for (const Job* job : parts.passing) {
    const bool is_infrastructure = job->diagnosis() != nullptr && job->diagnosis()->is_infrastructure();
    const RecoveryKind kind = job->passed_on_retry() || over.last.commit == parts.passed_at.commit
                                  ? RecoveryKind::same_commit
                              : is_infrastructure ? RecoveryKind::infrastructure
                                                  : RecoveryKind::commits;
    auto alike = std::ranges::find(over.recoveries, kind, &Recovery::kind);
    if (alike == over.recoveries.end())
      alike = over.recoveries.insert(alike, {kind, {}, scope, over.last, parts.passed_at});
    alike->jobs.push_back(job->plan.name);
  }
  over.failing.clear();
  over.retries.clear();
  return over;
}

}  // namespace

void update_if_overtaken(const store::Store& store, Morning& morning) {
  const Pipeline& pipeline = morning.pipeline;
  if (store.timeline.latest_run({pipeline.source.branch, pipeline.project, pipeline.scope}, store::Dirty::left_out)
          .value_or(pipeline.id) == pipeline.id)
    return;
  const LaterRuns later(store, pipeline);
  for (MorningIncident& one : morning.fixed) {
    const LaterRuns::Parts parts = later.parts_of(one.incident);
    if (!parts.failing.empty()) one.incident = narrowed(one.incident, joined_jobs(parts.passing, parts.unknown));
  }
  for (auto* list : {&morning.is_new, &morning.still_failing}) {
    for (MorningIncident& one : *list) {
      const LaterRuns::Parts parts = later.parts_of(one.incident);
      if (parts.passing.empty()) continue;
      if (!one.is_flaky) morning.fixed.push_back({passed_since(one.incident, parts, pipeline.scope)});
      one.incident = narrowed(one.incident, joined_jobs(parts.failing, parts.unknown));
    }
  }
  for (auto* list : {&morning.is_new, &morning.still_failing, &morning.fixed})
    std::erase_if(*list, [](const MorningIncident& one) { return one.incident.jobs.empty(); });
  std::erase_if(morning.blocked, [&](const JobRemark& one) { return later.is_unblocked(one.job); });
  std::erase_if(morning.regressed, [&](const Shift& one) { return later.is_undone(one); });
}

}  // namespace meshci::history
