#include "driver/diff.h"

#include <algorithm>

#include <fmt/core.h>

#include "driver/bisection_goal.h"
#include "driver/incidents.h"
#include "driver/review.h"
#include "driver/selection.h"
#include "platform/git_history.h"
#include "regression/curves.h"
#include "regression/golden.h"
#include "regression/metrics.h"

namespace meshci::driver {
namespace {

bool is_broken(const JobSide& side) { return side.status == JobStatus::failed || side.status == JobStatus::blocked; }

Curves curves_of(const store::Store& store, const Job& job) {
  return job.attempts.empty() ? Curves(1) : store.curves_of(job.last_attempt()->id);
}

JobSide side_of(const Job& job, const Curves& curves, const Tolerance& tolerance) {
  JobSide side{.status = job.status, .summary = job.reason};
  if (const Diagnosis* diagnosis = job.diagnosis()) {
    side = {job.status, std::string(name_of(diagnosis->category)), diagnosis->summary, diagnosis->signature};
  } else if (job.status == JobStatus::blocked) {
    const Problem& problem = job.plan.problems.front();
    side = {job.status, std::string(name_of(problem.code)), problem.message};
  }
  if (!curves.back().empty()) side.last_step = curves.back().back().number;
  if (!job.attempts.empty()) side.measurements = regression::measure(*job.last_attempt(), curves.front(), tolerance);
  return side;
}

Outcome outcome_of(const JobSide& before, const JobSide& after, const std::vector<Finding>& findings) {
  const auto has_result = [](const JobSide& side) { return side.status == JobStatus::passed || is_broken(side); };
  if (!has_result(before) || !has_result(after)) return Outcome::not_compared;
  if (is_broken(before) != is_broken(after)) return is_broken(after) ? Outcome::broken : Outcome::fixed;
  if (!is_broken(after))
    return std::ranges::count(findings, Severity::error, &Finding::severity) > 0 ? Outcome::regressed : Outcome::same;
  return before.signature == after.signature && before.cause == after.cause ? Outcome::still_failing
                                                                            : Outcome::fails_differently;
}

JobDiff compare_jobs(const store::Store& store, const JobAt& before, const JobAt& after) {
  const Expectation expected = store.work_of(after.job.id).expectation;
  Curves was = curves_of(store, before.job);
  const Curves is = curves_of(store, after.job);
  JobDiff diff{.name = after.job.plan.name,
               .before = side_of(before.job, was, expected.tolerance),
               .after = side_of(after.job, is, expected.tolerance),
               .largest_loss_gap = regression::largest_loss_gap(was.front(), is.front())};
  bool is_gain = false;
  if (before.job.status == JobStatus::passed && after.job.status == JobStatus::passed) {
    // Speed is judged step by step, and shown as medians. On a few noisy steps those can disagree, and then it is
    // noise.
    const auto limits = [&](const JobSide& judged, const JobSide& reference) {
      Tolerance allowed = expected.tolerance;
      if (!judged.measurements.contains("tps") || !reference.measurements.contains("tps") ||
          judged.measurements.at("tps") >= reference.measurements.at("tps"))
        allowed.throughput = parse_band("off", "");
      return regression::limits_among(allowed, {});
    };
    if (expected.steps) was.front() = regression::first_steps(std::move(was.front()), *expected.steps);
    diff.findings = regression::compare_phases(is, was, limits(*diff.after, *diff.before), "the run before");
    // The earlier run would be a regression from the later.
    is_gain = std::ranges::any_of(
        regression::compare_phases(was, is, limits(*diff.before, *diff.after), ""), [](const Finding& one) {
          return one.kind == FindingKind::memory_grew || one.kind == FindingKind::throughput_dropped;
        });
  }
  if (!before.job.attempts.empty() && !after.job.attempts.empty())
    diff.contrast = contrast_between(store, before, after);
  diff.outcome = outcome_of(*diff.before, *diff.after, diff.findings);
  if (diff.outcome == Outcome::same && is_gain) diff.outcome = Outcome::improved;
  return diff;
}

// Those that fail in this way on the one branch, and pass on the other.
std::vector<std::string> still_red(const std::string& signature, const Pipeline& fixed_on, const Pipeline& red_on) {
  std::vector<std::string> names;
  for (const Job& job : red_on.jobs) {
    if (!job.broken() || job.diagnosis() == nullptr || job.diagnosis()->signature != signature) continue;
    const Job* there = counterpart(job, fixed_on);
    if (there != nullptr && there->status == JobStatus::passed) names.push_back(job.plan.name);
  }
  return names;
}

void add_backports(const store::Store& store, const Pipeline& fixed_on, const Pipeline& red_on,
                   std::vector<Backport>& all) {
  // Open ones come first, and then the most recently fixed.
  std::vector<Incident> incidents = incidents_after(store, fixed_on.id, IncidentsOf::all_time);
  // What came and went at one commit was a flake.
  std::erase_if(incidents, [](const Incident& one) { return one.fixed && one.fixed->commit == one.last.commit; });
  // The branch that has the fix may never have been run without it.
  const std::vector<Bisection> bisections = store.bisections();
  for (Incident& red : incidents_after(store, red_on.id, IncidentsOf::open)) {
    for (const Bisection& one : bisections) {
      if (one.goal.finds_fix && one.signature == red.signature &&
          found_between(one, red_on.source.commit, fixed_on.source.commit))
        red.fixed_by = one.culprit;
    }
    if (red.fixed_by && !red.fixed) incidents.push_back(std::move(red));
  }
  std::set<std::string> seen;
  for (Incident& incident : incidents) {
    if (!seen.insert(incident.signature).second || (!incident.fixed && !incident.fixed_by)) continue;
    // If the red branch has the fix, it has broken anew.
    const std::string& fix = incident.fixed_by ? incident.fixed_by->candidate : incident.fixed->commit;
    if (platform::git_merge_base(red_on.source.tree, fix, red_on.source.commit) == fix) continue;
    Backport backport{fixed_on.source.branch, red_on.source.branch, still_red(incident.signature, fixed_on, red_on)};
    for (const Bisection& one : bisections) {
      if (incident.fixed_by && incident.fixed_by->bisection == one.id) backport.bisected_job = one.goal.job;
    }
    backport.scope = fixed_on.scope;
    backport.incident = std::move(incident);
    if (!backport.jobs.empty()) all.push_back(std::move(backport));
  }
}

DiffEnd end_of(const Pipeline& pipeline) {
  return {{pipeline.id, pipeline.source.commit, pipeline.created_at}, pipeline.source.branch, pipeline.source.dirty};
}

}  // namespace

const Job* counterpart(const Job& job, const Pipeline& other) {
  const Job* found = nullptr;
  for (const Job& one : other.jobs) {
    if (one.plan.recipe != job.plan.recipe || one.plan.variant != job.plan.variant) continue;
    if (found == nullptr || one.plan.cluster == job.plan.cluster) found = &one;
  }
  if (found != nullptr) return found;
  const auto named = std::ranges::find_if(other.jobs, [&](const Job& one) { return one.plan.name == job.plan.name; });
  return named == other.jobs.end() ? nullptr : &*named;  // Its recipe has moved.
}

std::optional<std::int64_t> night_on(const store::Store& store, const store::Line& line) {
  const auto id = store.latest_night(line);
  return id ? id : store.latest_night({line.branch, line.project});
}

Result<Diff> diff_of(const store::Store& store, const Pipeline& before, const Pipeline& after,
                     const std::vector<std::string>& patterns) {
  std::set<std::string> names;
  for (const Pipeline* side : {&before, &after}) {
    for (const Job& job : side->jobs) names.insert(job.plan.name);
  }
  if (!patterns.empty()) names = names_matching(names, patterns);
  const auto is_wanted = [&](const Job& job) { return names.contains(job.plan.name); };
  Diff diff{end_of(before), end_of(after)};
  for (const Job& job : after.jobs) {
    if (!is_wanted(job)) continue;
    if (const Job* was = counterpart(job, before)) {
      diff.jobs.push_back(
          compare_jobs(store, {*was, diff.before.where, diff.before.dirty}, {job, diff.after.where, diff.after.dirty}));
    } else {
      diff.jobs.push_back({.name = job.plan.name,
                           .outcome = job.broken() ? Outcome::broken : Outcome::not_compared,
                           .after = side_of(job, curves_of(store, job), {})});
    }
  }
  for (const Job& job : before.jobs) {
    if (is_wanted(job) && counterpart(job, after) == nullptr)
      diff.jobs.push_back({.name = job.plan.name, .before = side_of(job, curves_of(store, job), {})});
  }
  if (diff.jobs.empty() && !patterns.empty()) {
    return fail(
        {.message = fmt::format("no job of pipeline {} or {} matches '{}'", before.id, after.id, patterns.front()),
         .fix = "`meshci show` lists them"});
  }
  std::ranges::stable_sort(diff.jobs, {}, &JobDiff::outcome);
  if (before.source.branch != after.source.branch) {
    add_backports(store, before, after, diff.backports);
    add_backports(store, after, before, diff.backports);
  }
  return diff;
}

}  // namespace meshci::driver
