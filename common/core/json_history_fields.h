#pragma once

// The fields of what is learnt across pipelines.

#include "common/core/diff.h"
#include "common/core/json_fields.h"
#include "common/core/ledger.h"
#include "common/core/morning.h"

namespace meshci {

void fields(Is<BisectionGoal> auto& it, auto&& field) {
  field("project", it.project);
  field("scope", it.scope);
  field("tree", it.tree);
  field("project_file", it.project_file);
  field("job", it.job);
  fields(it.key, field);
  field("good", it.good);
  field("bad", it.bad);
  field("finds_fix", it.finds_fix);
  field("metric", it.metric);
  field("threshold", it.threshold);
  field("variable", it.variable);
  field("values", it.values);
  field("commit", it.commit);
  field("todays_recipe", it.todays_recipe);
}

void fields(Is<BisectionLimits> auto& it, auto&& field) {
  field("parallel", it.parallel);
  field("gpu_hours", it.gpu_hours);
  field("repeats", it.repeats);
  field("fresh", it.fresh);
}

void fields(Is<Tested> auto& it, auto&& field) {
  field("candidate", it.candidate);
  field("standing", it.verdict);
  field("pipelines", it.pipelines);
  field("value", it.value);
  field("note", it.note);
  field("good_runs", it.tally.good);
  field("bad_runs", it.tally.bad);
}

void fields(Is<Bisection> auto& it, auto&& field) {
  field("id", it.id);
  field("status", it.status);
  field("found", it.culprit);
  field("suspects", it.suspects);
  field("signature", it.signature);
  field("runs", it.runs);
  field("reused", it.reused);
  field("gpu_hours", it.gpu_hours);
  field("gpu_hours_a_run", it.gpu_hours_a_run);
  field("tested", it.tested);
  field("goal", it.goal);
  field("limits", it.limits);
  field("branch", it.branch);
  field("created_at", it.created_at);
  field("served", it.is_served);
  field("after_pipeline", it.after_pipeline);
  field("unplannable", it.unplannable);
}

void fields(Is<Ledger::Failing> auto& it, auto&& field) {
  fields(it.key, field);
  field("scope", it.scope);
  field("pipeline", it.pipeline);
}

void fields(Is<Ledger::Open> auto& it, auto&& field) {
  field("incident", it.incident);
  field("failing", it.failing);
  // A milestone's own JSON is public, and leaves out its position.
  field("first_position", it.incident.first.position);
  field("last_position", it.incident.last.position);
}

void fields(Is<Ledger::Pass> auto& it, auto&& field) {
  fields(it.key, field);
  fields(it.where, field);
  field("position", it.where.position);
}

void fields(Is<Ledger> auto& it, auto&& field) {
  field("position", it.position);
  field("open", it.open);
  field("last_passes", it.last_passes);
}

void fields(Is<Difference> auto& it, auto&& field) {
  field("area", it.area);
  field("name", it.name);
  field("before", it.before);
  field("after", it.after);
}

void fields(Is<Contrast> auto& it, auto&& field) {
  field("since", it.since);
  field("same_commit", it.same_commit);
  field("new_commit", it.new_commit);
  field("recipe_changed", it.recipe_changed);
  field("packages_known", it.packages_known);
  field("differences", it.differences);
}

void fields(Is<Shift> auto& it, auto&& field) {
  field("job", it.job);
  field("owner", it.owner);
  fields(it.key, field);
  field("metric", it.metric);
  field("kind", it.kind);
  field("worse", it.is_worse);
  field("new", it.is_new);
  field("from", it.from);
  field("to", it.to);
  field("before", it.before);
  field("after", it.after);
  field("culprit", it.culprit);
  field("what_changed", it.contrast);
}

void fields(Is<FlakyJob> auto& it, auto&& field) {
  field("job", it.job);
  field("owner", it.owner);
  field("failures", it.flakiness.failures);
  field("runs", it.flakiness.runs);
  field("rate", it.flakiness.rate());
  field("signatures", it.flakiness.signatures);
  field("summary", it.flakiness.summary);
  field("commit", it.flakiness.commit);
}

void fields(Is<Acceptance> auto& it, auto&& field) {
  field("project", it.project);
  field("job", it.job);
  field("run", it.run);
  field("golden", it.golden);
  field("who", it.who);
  field("why", it.why);
  field("time", it.time);
}

void fields(Is<MorningIncident> auto& it, auto&& field) {
  fields(it.incident, field);
  field("what_changed", it.contrast);
  field("flaky", it.is_flaky);
  field("excused", it.is_excused);
  field("gone", it.is_gone);
}

void fields(Is<JobRemark> auto& it, auto&& field) {
  field("job", it.job);
  field("owner", it.owner);
  field("messages", it.messages);
  field("what_changed", it.contrast);
}

void fields(Is<QuarantinedJob> auto& it, auto&& field) {
  field("job", it.job);
  field("owner", it.owner);
  field("reason", it.reason);
  field("quarantine", it.quarantine);
  field("passes", it.passes);
  field("passes_needed", it.passes_needed);
}

void fields(Is<JobSide> auto& it, auto&& field) {
  field("status", it.status);
  field("cause", it.cause);
  field("summary", it.summary);
  field("signature", it.signature);
  field("last_step", it.last_step);
  field("metrics", it.measurements);
}

void fields(Is<LossGap> auto& it, auto&& field) {
  field("step", it.step);
  field("before", it.before);
  field("after", it.after);
}

void fields(Is<JobDiff> auto& it, auto&& field) {
  field("name", it.name);
  field("outcome", it.outcome);
  field("before", it.before);
  field("after", it.after);
  field("largest_loss_gap", it.largest_loss_gap);
  field("findings", it.findings);
  field("what_changed", it.contrast);
}

void fields(Is<Backport> auto& it, auto&& field) {
  field("fixed_on", it.fixed_on);
  field("red_on", it.red_on);
  field("jobs", it.jobs);
  field("incident", it.incident);
  field("bisected_job", it.bisected_job);
}

void fields(Is<DiffEnd> auto& it, auto&& field) {
  fields(it.where, field);
  field("branch", it.branch);
  field("dirty", it.dirty);
}

void fields(Is<Diff> auto& it, auto&& field) {
  field("before", it.before);
  field("after", it.after);
  field("jobs", it.jobs);
  field("backports", it.backports);
}

}  // namespace meshci
