#include "store/history/quarantine.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "analysis/regression/golden.h"
#include "store/history/comparison.h"

namespace meshci::history {
namespace {

std::vector<Finding> wrong_numbers_among(std::vector<Finding> findings) {
  std::erase_if(findings,
                [](const Finding& one) { return one.severity != Severity::error || !is_comparison(one.kind); });
  return findings;
}

// Twice a large error is a very large one, so the number itself is bounded too.
bool has_moved_far(const Finding& move) {
  constexpr double kMostMove = 0.25;
  const double before = move.expected.value_or(0);
  return !(std::abs(move.measured.value_or(0) - before) <= kMostMove * std::abs(before));
}

// What was put up with is how the covered run differed from its own golden curve or baseline. Against another branch's,
// or a later one, that run may be far off, and would then excuse nearly anything.
std::optional<Finding> other_numbers_than(const store::Store& store, const Pipeline& pipeline, const Job& job,
                                          const Work& work, const Job& then) {
  const std::vector<Finding> now = wrong_numbers_among(compare_attempt(store, pipeline, job, work));
  if (now.empty()) return std::nullopt;
  const Pipeline origin = store.pipelines.with_job(store.jobs.pipeline_of(then.id), std::nullopt).value();
  const std::vector<Finding> known =
      wrong_numbers_among(compare_attempt(store, origin, then, store.jobs.work_of(then.id)));
  if (auto worse = regression::worse_than(known, now)) return worse;

  const std::vector<Finding> moves = wrong_numbers_among(regression::compare_phases(
      store.attempts.curves_of(job.last_attempt()->id), store.attempts.curves_of(then.last_attempt()->id),
      regression::limits_among(work.expectation.tolerance, {}), "that run"));
  for (const Finding& move : moves) {
    const auto wrong = std::ranges::find(now, move.metric, &Finding::metric);
    if (wrong == now.end()) continue;
    if (origin.source.branch != pipeline.source.branch) return move;
    if (has_moved_far(move) && wrong->size > std::ranges::find(known, move.metric, &Finding::metric)->size) return move;
  }
  return std::nullopt;
}

}  // namespace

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
  auto then = store.jobs.find(quarantine.job_id);
  if (!then) return std::nullopt;
  std::erase_if(then->attempts, [&](const Attempt& one) { return one.id != quarantine.attempt_id; });
  auto worse = worse_than_run(store, pipeline, job, work, then->attempts.at(0));
  const bool is_worse = worse.has_value();
  if (!is_worse) worse = other_numbers_than(store, pipeline, job, work, *then);
  if (!worse) return std::nullopt;
  worse->kind = FindingKind::beyond_quarantine;
  worse->message = fmt::format("this is {} the run that quarantine {} covers: {}",
                               is_worse || quarantine.branch == pipeline.source.branch ? "worse than" : "unlike",
                               quarantine.id, worse->message);
  return worse;
}

Result<Time> quarantine_end(const std::string& until, int days, Time now) {
  if (until.empty()) return now + std::chrono::days(days);
  const std::string text = until + "T23:59:59.999Z";
  if (const auto time = parse_iso8601(text); time && to_iso8601(*time) == text) return *time;
  return fail(
      {.message = fmt::format("the last day is '{}', which is not a day", until), .fix = "write it as YYYY-MM-DD"});
}

}  // namespace meshci::history
