#include "store/history/quarantine.h"

#include <algorithm>

#include <fmt/core.h>

#include "store/history/known_failure.h"

namespace meshci::history {

Result<Quarantine> add_quarantine(store::Store& store, const Pipeline& pipeline, const Job& job, Quarantine asked,
                                  Time now) {
  const auto failed = std::ranges::find_if(job.attempts.rbegin(), job.attempts.rend(),
                                           [](const Attempt& attempt) { return attempt.diagnosis.has_value(); });
  if (failed == job.attempts.rend()) {
    return fail({.message = fmt::format("job {} is {} in pipeline {}, so it has no failure to cover", job.plan.name,
                                        name_of(job.status), pipeline.id),
                 .fix = "name a pipeline in which it ran and failed"});
  }
  if (asked.owner.empty()) asked.owner = job.plan.owner;
  if (asked.owner.empty()) {
    return fail({job.plan.recipe, 0, "this recipe has no ci.recipe_owner, and a quarantine needs an owner",
                 "name one with --owner"});
  }
  if (asked.expires_at <= now)
    return fail({.message = "this quarantine would have expired already", .fix = "give a day that is yet to come"});
  asked.project = pipeline.project;
  asked.job = job.plan.name;
  asked.key = job.plan.key();
  asked.attempt_id = failed->id;
  asked.job_id = job.id;
  asked.branch = pipeline.source.branch;
  asked.signature = failed->diagnosis->signature;
  asked.summary = failed->diagnosis->summary;
  asked.created_at = now;
  asked.id = store.quarantines.add(asked);
  return asked;
}

Result<Quarantine> lift_quarantine(store::Store& store, std::int64_t id, Time now) {
  std::vector<Quarantine> all = store.quarantines.all();
  const auto found = std::ranges::find(all, id, &Quarantine::id);
  if (found == all.end()) {
    return fail(
        {.message = fmt::format("there is no quarantine {}", id), .fix = "`meshci quarantine list` shows them"});
  }
  store.quarantines.lift(id, now);
  found->lifted_at = found->lifted_at.value_or(now);
  return *found;
}

std::optional<Finding> beyond_quarantine(const store::Store& store, const Pipeline& pipeline, const Job& job,
                                         const Work& work, const Quarantine& quarantine) {
  auto beyond = beyond_known_failure(store, pipeline, job, work, quarantine.job_id, quarantine.attempt_id);
  if (!beyond) return std::nullopt;
  Finding& finding = beyond->finding;
  finding.kind = FindingKind::beyond_quarantine;
  finding.message = fmt::format("this is {} the run that quarantine {} covers: {}",
                                beyond->is_worse ? "worse than" : "unlike", quarantine.id, finding.message);
  return finding;
}

Result<Time> quarantine_end(const std::string& until, int days, Time now) {
  if (until.empty()) return now + std::chrono::days(days);
  const std::string text = until + "T23:59:59.999Z";
  if (const auto time = parse_iso8601(text); time && to_iso8601(*time) == text) return *time;
  return fail(
      {.message = fmt::format("the last day is '{}', which is not a day", until), .fix = "write it as YYYY-MM-DD"});
}

}  // namespace meshci::history
