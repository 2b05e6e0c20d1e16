#include "server/operations/quarantine.h"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "store/history/incidents.h"
#include "store/history/lookup.h"

namespace meshci::operations {
namespace {

constexpr int kQuarantineDays = 14;

Result<Time> expiry_of(const QuarantineRequest& asked, Time now) {
  if (asked.until.empty()) return now + std::chrono::days(asked.days.value_or(kQuarantineDays));
  const std::string text = asked.until + "T23:59:59.999Z";
  const auto time = parse_iso8601(text);
  if (!time || to_iso8601(*time) != text) {
    return fail({.message = fmt::format("the last day is '{}', which is not a day", asked.until),
                 .fix = "write it as YYYY-MM-DD"});
  }
  if (*time > now) return *time;
  return fail({.message = "this quarantine would have expired already", .fix = "give a day that is yet to come"});
}

const Attempt* last_failure_with(const Job& job, const std::string& signature) {
  const auto found = std::ranges::find_if(job.attempts.rbegin(), job.attempts.rend(), [&](const Attempt& attempt) {
    return attempt.diagnosis && attempt.diagnosis->signature == signature;
  });
  return found == job.attempts.rend() ? nullptr : &*found;
}

// A retry has only some of an incident's jobs, and the rest last failed in an earlier pipeline.
std::map<std::string, Job> jobs_failing_with(const store::Store& store, const Pipeline& pipeline,
                                             const std::string& signature) {
  std::map<std::string, Job> jobs;
  for (const Job& job : pipeline.jobs) {
    if (last_failure_with(job, signature) != nullptr) jobs.emplace(job.plan.name, job);
  }
  for (const Incident& incident : history::incidents_after(store, pipeline.id, history::IncidentsOf::open)) {
    if (incident.signature != signature) continue;
    for (const std::string& name : incident.failing) {
      if (jobs.contains(name)) continue;
      if (const auto id = store.diagnoses.last_failed_job(pipeline.id, name, signature))
        jobs.emplace(name, store.jobs.find(*id).value());
    }
  }
  return jobs;
}

// Beside jobs that are named, one that only a pattern matches keeps the quarantine that it has.
struct ChosenJobs {
  std::set<std::string> all;
  std::set<std::string> named;
};

Result<ChosenJobs> names_chosen(const std::map<std::string, Job>& jobs, const std::vector<std::string>& patterns) {
  std::set<std::string> names;
  for (const auto& entry : jobs) names.insert(entry.first);
  ChosenJobs chosen{patterns.empty() ? names : history::names_matching(names, patterns)};
  for (const std::string& pattern : history::patterns_in(patterns, names)) {
    if (names.contains(pattern)) chosen.named.insert(pattern);
    if (!history::names_matching(names, {pattern}).empty()) continue;
    return fail({.message = fmt::format("no job that fails in this way matches '{}'", pattern),
                 .fix = "`meshci incidents` lists them"});
  }
  return chosen;
}

// Fills in what `shared` lacks, for one job.
Result<Quarantine> quarantine_of(const Job& job, Quarantine shared) {
  if (shared.owner.empty()) shared.owner = job.plan.owner;
  if (shared.owner.empty()) {
    return fail({job.plan.recipe, 0, "this recipe has no ci.recipe_owner, and a quarantine needs an owner",
                 "name one with --owner"});
  }
  const Attempt& failed = *last_failure_with(job, shared.signature);
  shared.job = job.plan.name;
  shared.key = job.plan.key();
  shared.attempt_id = failed.id;
  shared.job_id = job.id;
  shared.summary = failed.diagnosis->summary;
  return shared;
}

// One that is given again in the same words is only renewed.
Result<void> check_replaces_none(const Quarantine& wanted, const std::vector<Quarantine>& holding) {
  for (const Quarantine& old : holding) {
    if (old.key != wanted.key || old.branch != wanted.branch ||
        std::tie(old.reason, old.link, old.owner) == std::tie(wanted.reason, wanted.link, wanted.owner))
      continue;
    return fail({.message = fmt::format("job {} is already in quarantine {}, of {}: {}", old.job, old.id, old.owner,
                                        old.reason),
                 .fix = "lift that one, or give --replace"});
  }
  return {};
}

// The check and the change are one transaction, so of two people who ask at once, the second is told of the first.
Result<Quarantined> add_for_jobs(store::Store& store, const std::map<std::string, Job>& jobs, const ChosenJobs& chosen,
                                 const Quarantine& shared, bool may_replace) {
  store::Transaction transaction(store.database());
  std::vector<Quarantine> holding = store.quarantines.all();
  std::erase_if(holding, [&](const Quarantine& one) {
    return one.project != shared.project || one.signature != shared.signature || one.lifted_at ||
           one.expires_at <= shared.created_at;
  });
  Quarantined done;
  for (const auto& [name, job] : jobs) {
    if (!chosen.all.contains(name)) {
      if (job.broken() && !job.plan.allow_failure && std::ranges::count(holding, job.plan.key(), &Quarantine::key) == 0)
        done.uncovered.push_back(name);
      continue;
    }
    auto one = quarantine_of(job, shared);
    if (!one) return fail(one.error());
    if (const auto fit = check_replaces_none(*one, holding); !fit && !may_replace) {
      if (chosen.named.contains(name) || chosen.named.empty()) return fail(fit.error());
      continue;
    }
    one->id = store.quarantines.add(*one);
    done.added.push_back(std::move(*one));
  }
  transaction.commit();
  return done;
}

}  // namespace

Result<Quarantined> quarantine_failure(store::Store& store, const Pipeline& pipeline, const std::string& signature,
                                       const std::vector<std::string>& patterns, const QuarantineRequest& asked,
                                       Time now) {
  const auto expiry = expiry_of(asked, now);
  if (!expiry) return fail(expiry.error());
  const std::map<std::string, Job> jobs = jobs_failing_with(store, pipeline, signature);
  if (jobs.empty()) {
    return fail(
        {.message = fmt::format("as of pipeline {}, no job fails with the signature '{}'", pipeline.id, signature),
         .fix = "`meshci incidents --json` gives each one's"});
  }
  const auto chosen = names_chosen(jobs, patterns);
  if (!chosen) return fail(chosen.error());
  const auto issue = store.issues.find(pipeline.project, pipeline.source.branch, signature);
  if (asked.link.empty() && !(issue && issue->link)) {
    return fail({.message = "this failure has no issue, and a quarantine needs a link to where its fix is tracked",
                 .fix = "give one with --link"});
  }
  const Quarantine shared{.project = pipeline.project,
                          .branch = pipeline.source.branch,
                          .signature = signature,
                          .reason = asked.reason,
                          .link = asked.link.empty() ? issue->link->url : asked.link,
                          .owner = asked.owner,
                          .every = asked.every,
                          .created_at = now,
                          .expires_at = *expiry};
  return add_for_jobs(store, jobs, *chosen, shared, asked.replace);
}

Result<Quarantined> quarantine_job(store::Store& store, const Pipeline& pipeline, const Job& job,
                                   std::vector<std::string> also, const QuarantineRequest& asked, Time now) {
  const auto failed = std::ranges::find_if(job.attempts.rbegin(), job.attempts.rend(),
                                           [](const Attempt& attempt) { return attempt.diagnosis.has_value(); });
  if (failed == job.attempts.rend()) {
    return fail({.message = fmt::format("job {} is {} in pipeline {}, so it has no failure to cover", job.plan.name,
                                        name_of(job.status), pipeline.id),
                 .fix = "name a pipeline in which it ran and failed"});
  }
  also.push_back(job.plan.name);
  return quarantine_failure(store, pipeline, failed->diagnosis->signature, also, asked, now);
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

}  // namespace meshci::operations
