#include "report/documents.h"

#include <nlohmann/json.hpp>

#include "core/json.h"
#include "report/matrix.h"

namespace meshci::report {
namespace {

std::string document(const Json& json) { return to_text(json, 2) + "\n"; }

}  // namespace

std::string plan_json(const Plan& plan) { return document(plan); }

std::string pipeline_json(const Pipeline& pipeline) {
  Json json = pipeline;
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

std::string pipelines_json(const std::vector<Pipeline>& pipelines) {
  Json list = Json::array();
  for (const Pipeline& pipeline : pipelines) {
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

std::string steps_json(const std::vector<Step>& steps) { return document({{"steps", steps}}); }

std::string error_json(const InputError& error) {
  return document({{"error",
                    {{"message", error.message},
                     {"file", error.file.empty() ? Json() : Json(error.file)},
                     {"line", error.line == 0 ? Json() : Json(error.line)},
                     {"fix", error.fix}}}});
}

std::string line_json(const logs::Line& line) {
  return to_text({{"line", line.number},
                  {"time", to_iso8601(line.time)},
                  {"node", line.node},
                  {"rank", line.rank ? Json(*line.rank) : Json()},
                  {"note", line.is_note},
                  {"text", line.text}});
}

}  // namespace meshci::report
