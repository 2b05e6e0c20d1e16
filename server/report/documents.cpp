#include "server/report/documents.h"

#include <nlohmann/json.hpp>

#include "common/core/json.h"
#include "server/report/bisection_text.h"
#include "server/report/diff_text.h"
#include "server/report/matrix.h"

namespace meshci::report {
namespace {

Json error_object(const InputError& error) {
  return {{"message", error.message},
          {"file", error.file.empty() ? Json() : Json(error.file)},
          {"line", error.line == 0 ? Json() : Json(error.line)},
          {"fix", error.fix}};
}

Json bisection_object(const Bisection& bisection) {
  Json json = {{"culprit", bisection.culprit ? Json(bisection.culprit->candidate) : Json()},
               {"message", conclusion_text(bisection)}};
  json.update(json_of(bisection));
  return json;
}

}  // namespace

std::string document(const Json& json) { return to_text(json, 2) + "\n"; }

std::string plan_json(const Plan& plan) { return document(plan); }

std::string pipeline_json(const Pipeline& pipeline, const Review& review) {
  Json json = pipeline;
  json["incidents"] = json_of(review.incidents);
  for (std::size_t index = 0; index < pipeline.jobs.size(); ++index) {
    const auto found = review.contrasts.find(pipeline.jobs[index].id);
    json["jobs"][index]["what_changed"] = found == review.contrasts.end() ? Json() : json_of(found->second);
  }
  Json& matrices = json["matrices"] = Json::array();
  for (const MatrixSummary& matrix : matrix_summaries(pipeline)) {
    matrices.push_back({{"recipe", matrix.recipe},
                        {"variant", matrix.variant ? Json(*matrix.variant) : Json()},
                        {"failed", matrix.failed},
                        {"passed", matrix.passed},
                        {"summary", matrix.summary}});
  }
  return document(json);
}

std::string pipelines_json(const store::Store& store, const std::vector<std::int64_t>& ids) {
  Json list = Json::array();
  for (const std::int64_t id : ids) {
    const Pipeline pipeline = store.pipelines.find(id).value();
    Json& entry = list.emplace_back(pipeline);
    entry.erase("jobs");
    entry.erase("skipped");
    Json& counts = entry["job_counts"];
    for (const std::string_view status : names_of(JobStatus{})) {
      counts[std::string(status)] = std::ranges::count(pipeline.jobs, from_name<JobStatus>(status), &Job::status);
    }
  }
  return document({{"pipelines", list}});
}

std::string steps_json(const Curves& curves) {
  Json steps = Json::array();
  for (std::size_t phase = 0; phase < curves.size(); ++phase) {
    for (const Step& step : curves[phase]) {
      Json& entry = steps.emplace_back(step);
      if (curves.size() > 1) entry["phase"] = phase + 1;
    }
  }
  return document({{"steps", std::move(steps)}});
}

std::string incidents_json(const std::vector<Incident>& incidents) {
  return document({{"incidents", json_of(incidents)}});
}

std::string retriaged_json(const std::vector<Retriaged>& attempts) {
  Json list = Json::array();
  for (const Retriaged& one : attempts) {
    list.push_back({{"pipeline", one.pipeline},
                    {"job", one.job},
                    {"attempt", one.attempt},
                    {"changed", one.changed()},
                    {"before", one.before},
                    {"diagnosis", one.after}});
  }
  return document({{"attempts", list}});
}

std::string triaged_json(const std::vector<std::pair<std::string, Diagnosis>>& results,
                         const std::vector<InputError>& faults) {
  Json json = {{"results", Json::array()}, {"errors", Json::array()}};
  for (const auto& [file, diagnosis] : results)
    json["results"].emplace_back(Json{{"file", file}}).update(Json(diagnosis));
  for (const InputError& fault : faults) json["errors"].push_back(error_object(fault));
  // Every command that exits 2 has this.
  if (!faults.empty()) json["error"] = error_object(faults.front());
  return document(json);
}

std::string comparison_json(const std::vector<Finding>& findings) {
  const bool has_error = std::ranges::count(findings, Severity::error, &Finding::severity) > 0;
  return document({{"verdict", has_error ? "regressed" : "match"}, {"findings", json_of(findings)}});
}

std::string acceptances_json(const std::vector<Acceptance>& acceptances) {
  return document({{"acceptances", json_of(acceptances)}});
}

std::string shifts_json(const std::vector<Shift>& shifts) { return document({{"changes", json_of(shifts)}}); }

std::string flaky_json(const std::vector<Flakiness>& jobs) { return document({{"flaky", json_of(jobs)}}); }

std::string history_json(const std::vector<Series>& all, const std::map<std::int64_t, Milestone>& milestones) {
  Json metrics = Json::object();
  for (const Series& series : all) {
    for (std::size_t index = 0; index < series.values.size(); ++index) {
      Json point = json_of(milestones.at(series.pipelines[index]));
      point["value"] = series.values[index];
      metrics[series.metric].push_back(std::move(point));
    }
  }
  return document({{"metrics", metrics}});
}

std::string environment_json(const Attempt& attempt, const Environment& environment) {
  Json json = Json::parse(encode(environment));
  json["image"] = attempt.engine_job.image.empty() ? Json() : Json(attempt.engine_job.image);
  json["hosts"] = attempt.placement.hosts;
  return document(json);
}

std::string quarantines_json(const std::vector<Quarantine>& quarantines, Time now) {
  Json list = Json::array();
  for (const Quarantine& one : quarantines) list.emplace_back(json_of(one))["status"] = one.status_at(now);
  return document({{"quarantines", list}});
}

std::string bisection_json(const Bisection& bisection) { return document(bisection_object(bisection)); }

std::string bisections_json(const std::vector<Bisection>& bisections) {
  Json list = Json::array();
  for (const Bisection& one : bisections) list.push_back(bisection_object(one));
  return document({{"bisections", list}});
}

std::string diff_json(const Diff& diff) {
  Json json = json_of(diff);
  json["markdown"] = diff_text(diff, Medium::markdown);
  return document(json);
}

std::string error_json(const InputError& error) { return document({{"error", error_object(error)}}); }

std::string line_json(const logs::Line& line) {
  return to_text({{"line", line.number},
                  {"time", to_iso8601(line.time)},
                  {"node", line.node},
                  {"rank", line.rank ? Json(*line.rank) : Json()},
                  {"note", line.is_note},
                  {"text", line.text}});
}

}  // namespace meshci::report
