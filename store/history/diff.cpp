#include "store/history/diff.h"

#include <algorithm>

#include <fmt/core.h>

#include "analysis/regression/curves.h"
#include "analysis/regression/metrics.h"
#include "common/platform/git.h"
#include "store/history/baseline.h"
#include "store/history/bisections.h"
#include "store/history/incidents.h"
#include "store/history/lookup.h"
#include "store/history/review.h"

namespace meshci::history {
namespace {

bool is_broken(const JobSide& side) { return side.status == JobStatus::failed || side.status == JobStatus::blocked; }

Curves curves_of(const store::Store& store, const Job& job) {
  return job.attempts.empty() ? Curves(1) : store.attempts.curves_of(job.last_attempt()->id);
}

JobSide side_of(const Job& job, const Curves& curves, const Tolerance& tolerance) {
  JobSide side{.status = job.status, .summary = job.reason};
  if (const Diagnosis* diagnosis = job.diagnosis()) {
    side = {job.status, std::string(name_of(diagnosis->category)), diagnosis->summary, diagnosis->signature};
  } else if (job.status == JobStatus::blocked) {
    const Problem& problem = job.plan.problems.front();
    side = {job.status, std::string(name_of(problem.code)), problem.message};
  }
  side.excused = job.excused();
  if (!curves.back().empty()) side.last_step = curves.back().back().number;
  if (!job.attempts.empty()) side.measurements = regression::measure(*job.last_attempt(), curves.front(), tolerance);
  return side;
}

// What the numbers alone say. `reverse` are the findings of the first run against the second.
Outcome outcome_by_numbers(const std::vector<Finding>& findings, std::vector<Finding> reverse) {
  std::erase_if(reverse, [](const Finding& one) {
    return one.kind != FindingKind::memory_grew && one.kind != FindingKind::throughput_dropped;
  });
  if (std::ranges::count(findings, Severity::error, &Finding::severity) > 0) return Outcome::regressed;
  if (std::ranges::count(reverse, Severity::error, &Finding::severity) > 0) return Outcome::improved;
  return reverse.empty() && std::ranges::none_of(findings, &Finding::is_about_change) ? Outcome::same
                                                                                      : Outcome::within_noise;
}

Outcome outcome_of(const JobSide& before, const JobSide& after, Outcome by_numbers) {
  const auto has_result = [](const JobSide& side) { return side.status == JobStatus::passed || is_broken(side); };
  if (!has_result(before) || !has_result(after)) return Outcome::not_compared;
  if (!is_broken(after)) return is_broken(before) ? Outcome::fixed : by_numbers;
  if (!is_broken(before)) return by_numbers == Outcome::regressed ? by_numbers : Outcome::broken;
  const bool is_alike = before.signature == after.signature && before.cause == after.cause;
  return is_alike && by_numbers != Outcome::regressed ? Outcome::still_failing : Outcome::fails_differently;
}

// Measures a side again over the steps that both have, so that the figures which are shown are those which are judged.
void measure_shared_steps(const Job& job, const Curve& own, const Curve& other, const Tolerance& tolerance,
                          JobSide& side) {
  Curve shared;
  for (const auto& pair : regression::pair_up(own, other)) shared.push_back(pair.first);
  if (!shared.empty()) side.measurements = regression::measure(*job.last_attempt(), shared, tolerance);
}

JobDiff compare_jobs(const store::Store& store, const Pipeline& first, const JobAt& before, const JobAt& after) {
  const Expectation expected = store.jobs.work_of(after.job.id).expectation;
  Tolerance tolerance = expected.tolerance;
  Curves was = curves_of(store, before.job);
  const Curves is = curves_of(store, after.job);
  JobDiff diff{.name = after.job.plan.name,
               .before = side_of(before.job, was, tolerance),
               .after = side_of(after.job, is, tolerance),
               .largest_loss_gap = regression::largest_loss_gap(was.front(), is.front())};
  Outcome by_numbers = Outcome::same;
  if (before.job.completed() && after.job.completed()) {
    for (const Job* job : {&before.job, &after.job}) {
      if (job->last_attempt()->placement.gpu_use == GpuUse::shared) tolerance.throughput = parse_band("off", "");
    }
    if (expected.steps) was.front() = regression::first_steps(std::move(was.front()), *expected.steps);
    measure_shared_steps(before.job, was.front(), is.front(), tolerance, *diff.before);
    measure_shared_steps(after.job, is.front(), was.front(), tolerance, *diff.after);
    const std::vector<Curves> noise =
        was.front().empty() ? std::vector<Curves>() : runs_around(store, first, before.job);
    const auto compare = [&](const Curves& run, const Curves& other) {
      return regression::in_each_phase(other.size(), [&](std::size_t phase) {
        return regression::compare_with_run(curve_in(run, phase),
                                            {"the run before", other[phase], phase_of_each(noise, phase)}, tolerance);
      });
    };
    diff.findings = compare(is, was);
    by_numbers = outcome_by_numbers(diff.findings, compare(was, is));
  }
  if (!before.job.attempts.empty() && !after.job.attempts.empty())
    diff.contrast = contrast_between(store, before, after);
  diff.outcome = outcome_of(*diff.before, *diff.after, by_numbers);
  if (diff.outcome == Outcome::fixed) diff.findings.clear();  // Its numbers have moved back.
  return diff;
}

// The same job on another cluster is still worth comparing, where it is not on the same.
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
  // What no commit fixed has nothing to backport.
  for (Incident& one : incidents)
    std::erase_if(one.recoveries, [](const Recovery& how) { return how.kind != RecoveryKind::commits; });
  std::erase_if(incidents, [](const Incident& one) { return one.fixed && one.recoveries.empty(); });
  // The branch that has the fix may never have been run without it.
  const std::vector<Bisection> bisections = store.bisections.all();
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
    const std::string& fix = incident.fixed_by ? incident.fixed_by->candidate : incident.recoveries.back().to.commit;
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

Result<Diff> diff_of(const store::Store& store, const Pipeline& before, const Pipeline& after,
                     const std::vector<std::string>& patterns) {
  std::set<std::string> names;
  for (const Pipeline* side : {&before, &after}) {
    for (const Job& job : side->jobs) names.insert(job.plan.name);
  }
  for (const std::string& pattern : patterns_in(patterns, names)) {
    if (!names_matching(names, {pattern}).empty()) continue;
    return fail({.message = fmt::format("no job of pipeline {} or {} matches '{}'", before.id, after.id, pattern),
                 .fix = "`meshci show` lists them"});
  }
  if (!patterns.empty()) names = names_matching(names, patterns);
  const auto is_wanted = [&](const Job& job) { return names.contains(job.plan.name); };
  Diff diff{end_of(before), end_of(after)};
  for (const Job& job : after.jobs) {
    if (!is_wanted(job)) continue;
    if (const Job* was = counterpart(job, before)) {
      diff.jobs.push_back(compare_jobs(store, before, {*was, diff.before.where, diff.before.dirty},
                                       {job, diff.after.where, diff.after.dirty}));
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
  std::ranges::stable_sort(diff.jobs, {}, &JobDiff::outcome);
  if (before.source.branch != after.source.branch) {
    add_backports(store, before, after, diff.backports);
    add_backports(store, after, before, diff.backports);
  }
  return diff;
}

}  // namespace meshci::history
