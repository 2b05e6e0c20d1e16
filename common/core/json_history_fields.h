#pragma once

// The fields of what is learnt across pipelines.

#include "common/core/diff.h"
#include "common/core/incident.h"
#include "common/core/json_fields.h"
#include "common/core/morning.h"

namespace meshci {

void fields(Is<BisectionGoal> auto& it, auto&& field) {
  MESHCI_FIELDS(it, project, scope, tree, project_file, job);
  fields(it.key, field);
  MESHCI_FIELDS(it, good, bad, finds_fix, metric, threshold, variable, values, commit, todays_recipe);
}

void fields(Is<BisectionLimits> auto& it, auto&& field) { MESHCI_FIELDS(it, parallel, gpu_hours, repeats, fresh); }

void fields(Is<Tested> auto& it, auto&& field) {
  field("candidate", it.candidate);
  field("standing", it.verdict);
  MESHCI_FIELDS(it, pipelines, value, note);
  field("good_runs", it.tally.good);
  field("bad_runs", it.tally.bad);
}

void fields(Is<Bisection> auto& it, auto&& field) {
  MESHCI_FIELDS(it, id, status);
  field("found", it.culprit);
  MESHCI_FIELDS(it, suspects, signature, runs, reused, gpu_hours, gpu_hours_a_run, tested, goal, limits, branch,
                created_at);
  field("served", it.is_served);
  MESHCI_FIELDS(it, after_pipeline, unplannable, likely);
}

void fields(Is<Ledger::Failing> auto& it, auto&& field) {
  fields(it.key, field);
  MESHCI_FIELDS(it, scope, name, owner, last, recovery, planned_gpu_hours);
}

void fields(Is<Ledger::Open> auto& it, auto&& field) {
  MESHCI_FIELDS(it, incident, failing);
  // A milestone's own JSON is public, and leaves out its position.
  field("first_position", it.incident.first.position);
  field("last_position", it.incident.last.position);
}

void fields(Is<Ledger::Pass> auto& it, auto&& field) {
  fields(it.key, field);
  fields(it.where, field);
  field("position", it.where.position);
}

void fields(Is<Ledger> auto& it, auto&& field) { MESHCI_FIELDS(it, position, open, last_passes); }

void fields(Is<Difference> auto& it, auto&& field) { MESHCI_FIELDS(it, area, name, before, after); }

void fields(Is<Contrast> auto& it, auto&& field) {
  MESHCI_FIELDS(it, since, same_commit, new_commit, recipe_changed, packages_known, differences);
}

void fields(Is<SuspectCommit> auto& it, auto&& field) {
  MESHCI_FIELDS(it, commit, subject, author, relevance, code, more_code);
}

void fields(Is<Suspects> auto& it, auto&& field) { MESHCI_FIELDS(it, total, commits, unselected_jobs); }

void fields(Is<Shift> auto& it, auto&& field) {
  MESHCI_FIELDS(it, job, owner);
  fields(it.key, field);
  MESHCI_FIELDS(it, metric, kind);
  field("worse", it.is_worse);
  field("new", it.is_new);
  MESHCI_FIELDS(it, from, to, before, after, culprit, suspects);
  field("what_changed", it.contrast);
}

void fields(Is<FlakyJob> auto& it, auto&& field) {
  MESHCI_FIELDS(it, job, owner);
  MESHCI_FIELDS(it.flakiness, failures, runs);
  field("rate", it.flakiness.rate());
  MESHCI_FIELDS(it.flakiness, signatures, summary, commit);
}

void fields(Is<Acceptance> auto& it, auto&& field) { MESHCI_FIELDS(it, project, job, run, golden, who, why, time); }

void fields(Is<MorningIncident> auto& it, auto&& field) {
  fields(it.incident, field);
  field("what_changed", it.contrast);
  field("flaky", it.is_flaky);
  field("excused", it.is_excused);
  field("suspects", it.suspects);
}

void fields(Is<JobRemark> auto& it, auto&& field) {
  MESHCI_FIELDS(it, job, owner, messages);
  field("what_changed", it.contrast);
}

void fields(Is<QuarantinedJob> auto& it, auto&& field) {
  MESHCI_FIELDS(it, job, owner, reason, quarantine, passes, passes_needed);
}

void fields(Is<JobSide> auto& it, auto&& field) {
  MESHCI_FIELDS(it, status, excused, cause, summary, signature, last_step);
  field("metrics", it.measurements);
}

void fields(Is<LossGap> auto& it, auto&& field) { MESHCI_FIELDS(it, step, before, after); }

void fields(Is<JobDiff> auto& it, auto&& field) {
  MESHCI_FIELDS(it, name, outcome, before, after, largest_loss_gap, findings);
  field("what_changed", it.contrast);
}

void fields(Is<Backport> auto& it, auto&& field) { MESHCI_FIELDS(it, fixed_on, red_on, jobs, incident, bisected_job); }

void fields(Is<DiffEnd> auto& it, auto&& field) {
  fields(it.where, field);
  MESHCI_FIELDS(it, branch, dirty);
}

void fields(Is<Diff> auto& it, auto&& field) { MESHCI_FIELDS(it, before, after, jobs, backports); }

}  // namespace meshci
