#include "server/operations/quarantine.h"

#include <algorithm>

#include <fmt/core.h>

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

}  // namespace

Result<Quarantine> add_quarantine(store::Store& store, const PipelineHeader& pipeline, const Job& job,
                                  const QuarantineRequest& asked, Time now) {
  const auto expiry = expiry_of(asked, now);
  if (!expiry) return fail(expiry.error());
  const auto failed = std::ranges::find_if(job.attempts.rbegin(), job.attempts.rend(),
                                           [](const Attempt& attempt) { return attempt.diagnosis.has_value(); });
  if (failed == job.attempts.rend()) {
    return fail({.message = fmt::format("job {} is {} in pipeline {}, so it has no failure to cover", job.plan.name,
                                        name_of(job.status), pipeline.id),
                 .fix = "name a pipeline in which it ran and failed"});
  }
  if (asked.owner.empty() && job.plan.owner.empty()) {
    return fail({job.plan.recipe, 0, "this recipe has no ci.recipe_owner, and a quarantine needs an owner",
                 "name one with --owner"});
  }
  const auto issue = store.issues.find(pipeline.project, pipeline.source.branch, failed->diagnosis->signature);
  if (asked.link.empty() && !(issue && issue->link)) {
    return fail({.message = "this failure has no issue, and a quarantine needs a link to where its fix is tracked",
                 .fix = "give one with --link"});
  }
  Quarantine added{.project = pipeline.project,
                   .job = job.plan.name,
                   .key = job.plan.key(),
                   .attempt_id = failed->id,
                   .job_id = job.id,
                   .branch = pipeline.source.branch,
                   .signature = failed->diagnosis->signature,
                   .summary = failed->diagnosis->summary,
                   .reason = asked.reason,
                   .link = asked.link.empty() ? issue->link->url : asked.link,
                   .owner = asked.owner.empty() ? job.plan.owner : asked.owner,
                   .every = asked.every,
                   .created_at = now,
                   .expires_at = *expiry};
  added.id = store.quarantines.add(added);
  return added;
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
