#include "server/api/job_documents.h"

#include <nlohmann/json.hpp>

#include "server/report/curves.h"
#include "server/report/documents.h"
#include "server/report/pipeline_text.h"
#include "store/history/comparison.h"

namespace meshci::api {

std::string job_json(const Pipeline& pipeline, const Job& job, const Review& review) {
  Json json = job;
  const auto contrast = review.contrasts.find(job.id);
  json["what_changed"] = contrast == review.contrasts.end() ? Json() : json_of(contrast->second);
  json["reproduce"] = report::reproduce_command(pipeline, job);
  return report::document(json);
}

std::string curves_json(const store::Store& store, const Pipeline& pipeline, const Job& job, const Attempt& attempt,
                        int most_points) {
  return report::curves_json(store.attempts.curves_of(attempt.id),
                             history::references_of(store, pipeline, job, attempt, store.jobs.work_of(job.id)),
                             most_points);
}

}  // namespace meshci::api
