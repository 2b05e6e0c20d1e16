// The JSON forms of plans and pipelines.

#include "common/core/json.h"

#include <utility>

#include "common/core/json_fields.h"

namespace meshci {
namespace {

using codec::write;

Json write_numbers(const ProbeResult& result) {
  Json json = Json::object();
  for (const auto& [name, value] : result.numbers) json[name] = write(value);
  return json;
}

Json write_metrics(const Metrics& metrics) {
  Json json = {{"steps", metrics.steps}, {"last_loss", nullptr}, {"peak_mem_gib", nullptr}};
  for (const ProbeResult& result : metrics.probes) json.update(write_numbers(result));
  // What the step lines say keeps its meaning, whatever a probe calls its numbers.
  json["steps"] = metrics.steps;
  if (metrics.last_loss) json["last_loss"] = write(metrics.last_loss);
  if (metrics.peak_mem_gib) json["peak_mem_gib"] = write(metrics.peak_mem_gib);
  return json;
}

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json write_attempt(const Attempt& attempt) {
  Json json = {{"number", attempt.number}, {"status", write(attempt.status)}};
  json.update(write(attempt.placement));
  json["slurm_job_id"] = write(attempt.engine_job.id);
  json["slurm_state"] = text_or_null(attempt.engine_job.state);
  json["waiting_for"] = text_or_null(attempt.ended() ? "" : attempt.engine_job.reason);
  json["image"] = text_or_null(attempt.engine_job.image);
  json["driver_version"] = text_or_null(attempt.engine_job.driver_version);
  json["queue_time_s"] = attempt.started_at
                             ? Json(std::chrono::duration<double>(*attempt.started_at - attempt.created_at).count())
                             : Json();
  json["created_at"] = write(attempt.created_at);
  json["started_at"] = write(attempt.started_at);
  json["ended_at"] = write(attempt.ended_at);
  json["diagnosis"] = attempt.diagnosis ? Json(*attempt.diagnosis) : Json();
  return json;
}

Json write_job(const Job& job) {
  Json json = {{"name", job.plan.name}, {"status", write(job.status)}};
  json.update(write(job.plan));
  json["reason"] = text_or_null(job.reason);
  json["withheld"] = job.withheld == Withheld::no ? Json() : write(job.withheld);
  json["passed_on_retry"] = job.passed_on_retry();
  json["quarantines"] = write(job.quarantines);
  json["covered_by"] = job.cover() == nullptr ? Json() : Json(job.cover()->id);
  json["attempts"] = Json::array();
  for (const Attempt& attempt : job.attempts) json["attempts"].push_back(write_attempt(attempt));

  const Attempt last = job.attempts.empty() ? Attempt{} : job.attempts.back();
  json["diagnosis"] = last.diagnosis ? Json(*last.diagnosis) : Json();
  json["findings"] = write(last.findings);
  json["metrics"] = write_metrics(last.metrics);
  json["usage"] = write(last.metrics.usage);
  json["probes"] = Json::array();
  for (const ProbeResult& result : last.metrics.probes) {
    json["probes"].push_back({{"probe", result.probe},
                              {"backend", result.backend},
                              {"passed", result.passed},
                              {"metrics", write_numbers(result)}});
  }
  return json;
}

}  // namespace

MESHCI_CODEC(Diagnosis);
MESHCI_CODEC(Placement);
MESHCI_CODEC(PlannedJob);
MESHCI_CODEC(Policy);
MESHCI_CODEC(EngineJob);
MESHCI_CODEC(Trigger);
MESHCI_CODEC(Variables);
MESHCI_CODEC(Work);
MESHCI_CODEC(std::vector<Cluster>);
MESHCI_CODEC(std::vector<Finding>);
MESHCI_CODEC(std::vector<SkippedRecipe>);

void to_json(Json& json, const Diagnosis& value) {
  json = {{"category", write(value.category)}, {"rank", write(value.rank())}};
  json.update(write(value));
  json["retryable"] = value.retryable();
}

void to_json(Json& json, const Job& value) { json = write_job(value); }

void to_json(Json& json, const Step& value) { json = write(value); }

void to_json(Json& json, const Plan& value) {
  json = {{"project", value.project}, {"scope", value.scope}, {"jobs", Json::array()}};
  for (const PlannedJob& job : value.jobs) {
    Json entry = {{"name", job.name}, {"status", write(job.status())}};
    entry.update(write(job));
    entry["gpu_hours"] = job.gpu_hours();
    json["jobs"].push_back(std::move(entry));
  }
  json["gpu_hours"] = value.gpu_hours(PlanStatus::ready);
  json["gpu_hours_saved"] = value.gpu_hours(PlanStatus::blocked);
  json["notes"] = value.has_inferred_nodes() ? Json::array({kInferredCaveat}) : Json::array();
  if (!value.selection.empty()) json["notes"].push_back(value.selection);
  json["skipped"] = write(value.skipped);
}

void to_json(Json& json, const Pipeline& value) {
  json = Json::object();
  json["id"] = value.id;
  json["status"] = write(value.status);
  json["abandoned"] = value.abandoned;
  json["project"] = value.project;
  json["scope"] = value.scope;
  json["tree"] = value.source.tree;
  json["commit"] = value.source.commit;
  json["branch"] = value.source.branch;
  json["dirty"] = value.source.dirty;
  json["rehearsal"] = value.source.rehearsal;
  json["purpose"] = write(value.source.purpose);
  json["bisection"] = write(value.source.bisection);
  json["variable"] = text_or_null(value.source.variable);
  json["trigger"] = write(value.source.trigger);
  json["logs_removed"] = value.logs_removed;
  json["created_at"] = write(value.created_at);
  json["ended_at"] = write(value.ended_at);
  json["policy"] = write(value.policy);
  json["gpu_hours_used"] = value.gpu_hours_used();
  json["gpu_hours_saved"] = value.gpu_hours_withheld(Withheld::held);
  json["excluded_hosts"] = write(value.exclusions);
  json["jobs"] = Json::array();
  for (const Job& job : value.jobs) json["jobs"].push_back(write_job(job));
  json["skipped"] = write(value.skipped);
}

}  // namespace meshci
