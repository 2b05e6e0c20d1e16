#include "store/history/incidents.h"

#include <algorithm>

#include "analysis/triage/files.h"
#include "analysis/triage/incidents.h"
#include "store/history/bisections.h"

namespace meshci::history {
namespace {

// Jobs that passed again together share one range of commits, so a bisection of one of them speaks for all.
void name_fix(Incident& incident, const Bisection& bisection) {
  for (Recovery& one : incident.recoveries) {
    if (one.kind != RecoveryKind::commits || !found_between(bisection, one.from.commit, one.to.commit)) continue;
    one.fixed_by = bisection.culprit;
    if (incident.fixed && incident.fixed->pipeline == one.to.pipeline) incident.fixed_by = bisection.culprit;
  }
}

void name_culprits(Incident& incident, const std::string& project, const std::vector<Bisection>& bisections) {
  const std::string good = incident.last_good.value_or(Milestone{}).commit;
  for (const Bisection& one : bisections) {
    if (one.goal.project != project || one.signature != incident.signature) continue;
    if (one.goal.finds_fix) {
      name_fix(incident, one);
    } else if (found_between(one, good, incident.first.commit) ||
               (!one.goal.values.empty() && one.created_at >= incident.first.time &&
                one.created_at <= incident.fixed.value_or(Milestone{.time = Time::max()}).time && one.culprit)) {
      incident.culprit = one.culprit;
    }
  }
}

// Brings a ledger close to a pipeline, a few pipelines at a time, so that a year's jobs are never in memory at once.
// Returns the incidents that were fixed on the way.
std::vector<Incident> catch_up(const store::Store& store, const Milestone& now, Ledger& ledger) {
  constexpr int kAtOnce = 16;
  std::vector<Incident> fixed;
  for (std::int64_t last = ledger.position + kAtOnce; last < now.position; last += kAtOnce) {
    const std::vector<JobOutcome> some = store.diagnoses.history_of(now.pipeline, ledger.position + 1, last);
    ledger.position = last;
    if (some.empty()) continue;
    std::ranges::copy_if(triage::incidents_in(some, last, ledger), std::back_inserter(fixed),
                         [](const Incident& one) { return one.fixed.has_value(); });
    ledger = triage::ledger_after(some, last, ledger);
  }
  return fixed;
}

}  // namespace

std::vector<Incident> incidents_after(const store::Store& store, std::int64_t pipeline_id, IncidentsOf which) {
  const PipelineHeader pipeline = store.pipelines.header(pipeline_id).value_or(PipelineHeader{.id = pipeline_id});
  const Milestone now = store.timeline.milestone(pipeline_id);
  const std::int64_t since = which == IncidentsOf::all_time ? 0
                             : which == IncidentsOf::night  ? store.timeline.news_since(pipeline)
                                                            : now.position - 1;
  Ledger earlier = store.diagnoses.ledger_for(pipeline_id, since);
  std::vector<Incident> incidents = catch_up(store, now, earlier);
  const std::vector<JobOutcome> history = store.diagnoses.history_of(pipeline_id, earlier.position + 1, now.position);
  std::ranges::move(triage::incidents_in(history, now.position, earlier), std::back_inserter(incidents));
  triage::sort_incidents(incidents);
  std::erase_if(incidents, [&](const Incident& incident) {
    const bool is_current = incident.fixed.value_or(incident.last).position > since;
    return !is_current && (which != IncidentsOf::open || incident.fixed);
  });
  std::map<std::int64_t, triage::Settings> read;
  const std::vector<Bisection> bisections = incidents.empty() ? std::vector<Bisection>() : store.bisections.all();
  std::vector<JobOutcome> older;  // Of one pipeline.
  for (Incident& incident : incidents) {
    name_culprits(incident, pipeline.project, bisections);
    if (const auto tracked = store.issues.find(pipeline.project, pipeline.source.branch, incident.signature))
      incident.issue = tracked->link;
    const Milestone& last = incident.last;
    if (!incident.fixed) incident.retries = store.jobs.retries_after(last.pipeline);
    std::erase_if(incident.retries,
                  [&](const Retry& one) { return !std::ranges::binary_search(incident.failing, one.job); });
    const bool is_older = last.position <= earlier.position;
    if (is_older && (older.empty() || older[0].where.pipeline != last.pipeline)) {
      older = store.diagnoses.history_of(last.pipeline, last.position, last.position);
      read.clear();
    }
    triage::find_shared_settings(incident, is_older ? older : history,
                                 [&](std::int64_t job_id) -> const triage::Settings& {
                                   if (!read.contains(job_id))
                                     read[job_id] = triage::settings_of(store.jobs.work_of(job_id));
                                   return read[job_id];
                                 });
  }
  return incidents;
}

std::vector<Incident> open_incidents(const store::Store& store, const std::string& project, const std::string& branch) {
  const auto newest = store.timeline.latest_run({branch, project}, store::Dirty::left_out);
  if (!newest) return {};
  std::vector<Incident> incidents = incidents_after(store, *newest, IncidentsOf::open);
  std::erase_if(incidents, [](const Incident& one) { return one.fixed.has_value(); });
  return incidents;
}

void keep_ledger(store::Store& store, const Pipeline& pipeline) {
  if (!pipeline.source.makes_history()) return;
  store.diagnoses.keep_ledger(pipeline, [&] {
    const Milestone now = store.timeline.milestone(pipeline.id);
    Ledger earlier = store.diagnoses.ledger_for(pipeline.id, now.position - 1);
    catch_up(store, now, earlier);
    return triage::ledger_after(store.diagnoses.history_of(pipeline.id, earlier.position + 1, now.position),
                                now.position, earlier);
  });
}

}  // namespace meshci::history
