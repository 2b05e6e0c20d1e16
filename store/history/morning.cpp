#include "store/history/morning.h"

#include <algorithm>
#include <list>

#include <fmt/core.h>

#include "analysis/regression/flaky.h"
#include "analysis/triage/incidents.h"
#include "common/core/final_status.h"
#include "store/history/incidents.h"
#include "store/history/recovery.h"
#include "store/history/review.h"

namespace meshci::history {
namespace {

constexpr std::chrono::days kExpiryNotice{3};

bool has_failed_so(const Job& job, const std::string& signature) {
  return std::ranges::any_of(
      job.attempts, [&](const Attempt& one) { return one.diagnosis && one.diagnosis->signature == signature; });
}

// A failure that comes night after night is no flake, even for a job that has flaked in the same way.
bool is_flake(const Incident& incident, const Morning& morning) {
  return incident.failures < regression::kFailuresOfABreakage * std::ssize(incident.jobs) &&
         std::ranges::all_of(
             incident.jobs,
             [&](const std::string& job) {
               const auto flaky = std::ranges::find(morning.flaky, job, &FlakyJob::job);
               return flaky != morning.flaky.end() && flaky->flakiness.signatures.contains(incident.signature);
             });
}

bool is_excused_failure(const Job* job) { return !job->broken() || job->is_excused(); }

// Lists as fixed the jobs of an open incident that have passed tonight for the first time.
void add_recovered(const Incident& incident, const std::vector<const Job*>& passed, Morning& morning) {
  std::vector<const Job*> recovered;
  const Recovery* latest = nullptr;
  for (const Recovery& one : incident.recoveries) {
    if (one.to.pipeline != morning.pipeline.id || one.kind == RecoveryKind::removed) continue;
    latest = &one;
    std::ranges::copy_if(passed, std::back_inserter(recovered),
                         [&](const Job* job) { return std::ranges::count(one.jobs, job->plan.name) > 0; });
  }
  if (latest == nullptr) return;
  Incident part = narrowed(incident, recovered);
  part.status = IncidentStatus::fixed;
  part.last = latest->from;
  part.fixed = latest->to;
  part.fixed_by = latest->fixed_by;
  morning.fixed.push_back({std::move(part)});
}

// An incident of which some jobs were removed and others passed is listed in two parts, and of each only what is news.
void add_ended(const store::Store& store, const Incident& incident, std::int64_t news_since, Morning& morning) {
  if (incident.is_gone || std::ranges::count(incident.recoveries, RecoveryKind::removed, &Recovery::kind) == 0) {
    morning.fixed.push_back({incident});
    return;
  }
  for (const bool is_gone : {false, true}) {
    std::list<Job> stored;
    std::vector<const Job*> jobs;
    for (const Recovery& one : incident.recoveries) {
      if ((one.kind == RecoveryKind::removed) != is_gone || one.to.position <= news_since) continue;
      const PipelineHeader failed_in = store.pipelines.header(one.from.pipeline).value();
      for (const std::string& name : one.jobs) {
        if (auto job = store.pipelines.job_named(failed_in, name))
          jobs.push_back(&stored.emplace_back(std::move(*job)));
      }
    }
    if (jobs.empty()) continue;
    Incident part = narrowed(incident, jobs);
    part.is_gone = is_gone;
    part.fixed_by = part.recoveries.back().fixed_by;
    morning.fixed.push_back({std::move(part)});
  }
}

void add_incident(const store::Store& store, const Incident& incident, std::int64_t news_since, const Review& review,
                  Morning& morning) {
  const bool is_news = incident.first.position > news_since;
  std::vector<const Job*> failed;
  std::vector<const Job*> passed;
  for (const Job& job : morning.pipeline.jobs) {
    if (has_failed_so(job, incident.signature)) {
      failed.push_back(&job);
    } else if (job.status == JobStatus::passed && std::ranges::binary_search(incident.jobs, job.plan.name)) {
      passed.push_back(&job);
    }
  }
  const bool is_flaky = is_flake(incident, morning);
  if (incident.fixed) {
    const bool has_ended_tonight = incident.fixed->pipeline == morning.pipeline.id;
    // A flake that stayed away tonight was not fixed.
    if (!is_flaky && (has_ended_tonight || !passed.empty())) add_ended(store, incident, news_since, morning);
    return;
  }
  if (!is_flaky) add_recovered(incident, passed, morning);
  if (failed.empty()) return;
  MorningIncident entry{.incident = narrowed(incident, failed),
                        .is_flaky = is_flaky,
                        .is_excused = std::ranges::all_of(failed, is_excused_failure)};
  for (const Job* job : failed) {
    if (const auto found = review.contrasts.find(job->id); found != review.contrasts.end() && !entry.contrast)
      entry.contrast = found->second;
  }
  if (is_news) entry.incident.status = IncidentStatus::is_new;
  (is_news ? morning.is_new : morning.still_failing).push_back(std::move(entry));
}

// Returns the jobs and metrics that it listed as worse.
std::set<std::pair<std::string, std::string>> add_shifts(const store::Store& store,
                                                         const std::optional<std::string>& owner, Morning& morning) {
  std::set<std::pair<std::string, std::string>> listed;
  std::map<std::pair<std::string, std::string>, bool> stands;
  for (Shift& shift : shifts_up_to(store, morning.pipeline, kRecentRuns)) {
    const bool is_confirmed = shift.kind == ChangeKind::confirmed;
    const auto accepted = store.acceptances.latest(morning.pipeline, shift.key);
    const bool is_accepted = accepted && accepted->run.position >= shift.to.position;
    if (is_confirmed && shift.owner == owner.value_or(shift.owner))
      stands.try_emplace({shift.job, shift.metric}, shift.is_worse && !shift.is_new && !is_accepted);
    const bool is_news = shift.is_new || (shift.kind == ChangeKind::suspect && shift.is_current);
    if (!is_news || (!shift.is_worse && !is_confirmed)) continue;
    explain(store, morning.pipeline, shift);
    if (shift.is_worse) listed.emplace(shift.job, shift.metric);
    auto& worse = is_confirmed                        ? morning.regressed
                  : shift.kind == ChangeKind::suspect ? morning.suspect
                                                      : morning.drifting;
    (shift.is_worse ? worse : morning.improved).push_back(std::move(shift));
  }
  morning.earlier_regressions =
      static_cast<int>(std::ranges::count_if(stands, [](const auto& one) { return one.second; }));
  return listed;
}

void add_remarks(const Job& job, const Review& review, const std::set<std::pair<std::string, std::string>>& listed,
                 Morning& morning) {
  JobRemark remark{job.plan.name, job.plan.owner};
  if (job.status == JobStatus::blocked) {
    for (const Problem& problem : job.plan.problems) {
      if (problem.severity != Severity::error) continue;
      remark.messages.push_back(
          fmt::format("{}:{}: {}; {}", job.plan.recipe, problem.line, problem.message, problem.fix));
    }
    morning.blocked.push_back(std::move(remark));
    return;
  }
  if (job.attempts.empty()) return;
  for (const Finding& finding : job.last_attempt()->findings) {
    const bool is_listed =
        (finding.kind == FindingKind::memory_grew && listed.contains({remark.job, "peak_mem_gib"})) ||
        (finding.kind == FindingKind::throughput_dropped && listed.contains({remark.job, "tps"}));
    if (finding.kind == FindingKind::low_headroom) {
      morning.low_headroom.push_back({remark.job, remark.owner, {finding.message}});
    } else if (job.status == JobStatus::passed && !is_listed) {
      remark.messages.push_back(finding.message);
    }
  }
  if (const auto found = review.contrasts.find(job.id); found != review.contrasts.end())
    remark.contrast = found->second;
  if (!remark.messages.empty()) morning.differing.push_back(std::move(remark));
}

void add_quarantined_jobs(const store::Store& store, Morning& morning) {
  const Pipeline& pipeline = morning.pipeline;
  for (QuarantinedJob& one : quarantined_jobs_after(store, pipeline)) {
    if (one.passes >= one.passes_needed) {
      morning.ready_to_enable.push_back(std::move(one));
    } else if (one.quarantine && !one.quarantine->lifted_at &&
               one.quarantine->expires_at < pipeline.created_at + kExpiryNotice) {
      morning.expiring.push_back(std::move(one));
    }
  }
  // These say why a failure that was excused yesterday is red today.
  for (const Quarantine& one : store.quarantines.all()) {
    if (one.project != pipeline.project || one.lifted_at || one.expires_at > pipeline.created_at) continue;
    const auto is_red = [&](const Job& job) {
      return job.plan.key() == one.key && job.quarantines.empty() && job.broken() && !job.is_excused() &&
             has_failed_so(job, one.signature);
    };
    if (std::ranges::any_of(pipeline.jobs, is_red)) morning.expiring.push_back({one.job, one.owner, one.reason, one});
  }
}

}  // namespace

Incident narrowed(Incident incident, const std::vector<const Job*>& jobs) {
  std::set<std::string> names;
  std::set<std::string> owners;
  for (const Job* job : jobs) {
    names.insert(job->plan.name);
    if (!job->plan.owner.empty()) owners.insert(job->plan.owner);
  }
  incident.jobs.assign(names.begin(), names.end());
  incident.owners.assign(owners.begin(), owners.end());
  const auto is_kept = [&](const std::string& name) { return names.contains(name); };
  std::erase_if(incident.failing, std::not_fn(is_kept));
  std::erase_if(incident.retries, [&](const Retry& one) { return !is_kept(one.job); });
  triage::keep_jobs(incident.recoveries, is_kept);
  return incident;
}

void keep_only_owner(const std::string& owner, Morning& morning) {
  for (auto* list : {&morning.is_new, &morning.still_failing, &morning.fixed}) {
    std::erase_if(*list,
                  [&](const MorningIncident& one) { return std::ranges::count(one.incident.owners, owner) == 0; });
  }
  const auto keep = [&](auto&... lists) {
    (std::erase_if(lists, [&](const auto& one) { return one.owner != owner; }), ...);
  };
  keep(morning.blocked, morning.differing, morning.low_headroom, morning.regressed, morning.improved, morning.suspect,
       morning.drifting, morning.flaky, morning.ready_to_enable, morning.expiring);
  morning.owner = owner;
  std::vector<Job>& jobs = morning.pipeline.jobs;
  std::erase_if(jobs, [&](const Job& job) { return job.plan.owner != owner; });
  if (!jobs.empty() && std::ranges::all_of(jobs, &Job::ended)) morning.pipeline.status = final_status(jobs);
  // An incident is red for an owner only if one of their own jobs makes it so.
  for (auto* list : {&morning.is_new, &morning.still_failing}) {
    for (MorningIncident& one : *list) {
      one.is_excused = std::ranges::all_of(jobs, [&](const Job& job) {
        return !has_failed_so(job, one.incident.signature) || is_excused_failure(&job);
      });
    }
  }
}

Morning morning_after(const store::Store& store, Pipeline pipeline, const std::optional<std::string>& owner) {
  const Review review = review_of_jobs(store, pipeline);
  Morning morning{.pipeline = std::move(pipeline)};
  morning.flaky = flaky_jobs(store, morning.pipeline);
  const std::int64_t news_since = store.timeline.news_since(morning.pipeline);
  for (const Incident& incident : incidents_after(store, morning.pipeline.id, IncidentsOf::night))
    add_incident(store, incident, news_since, review, morning);
  const auto listed = morning.pipeline.source.makes_history() ? add_shifts(store, owner, morning)
                                                              : std::set<std::pair<std::string, std::string>>();
  for (const Job& job : morning.pipeline.jobs) add_remarks(job, review, listed, morning);
  add_quarantined_jobs(store, morning);
  // A quarantine's owner need not be the recipe's, so this comes last.
  if (owner) keep_only_owner(*owner, morning);
  return morning;
}

}  // namespace meshci::history
