// The routes of pipelines and their jobs.

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "common/platform/clock.h"
#include "server/api/job_documents.h"
#include "server/api/route.h"
#include "server/api/summary.h"
#include "server/report/documents.h"
#include "server/report/history_text.h"
#include "server/report/ranks.h"
#include "server/report/usage.h"
#include "store/history/review.h"

namespace meshci::api {
namespace {

constexpr int kUsualPoints = 1000;

Result<Response> list_pipelines(Call& call) {
  if ((call.flag("full") || call.text("format") == "text") && !call.request.is_deferred) return deferred();
  auto ids = call.store.listings.pipelines({{call.text("branch"), call.text("project"), call.text("scope")},
                                            call.text("status"),
                                            call.text("purpose"),
                                            call.text("commit"),
                                            call.integer("pull_request")},
                                           call.integer("cursor").value_or(INT64_MAX), call.limit() + 1);
  const auto next = call.cut_to_page(ids);
  const auto json = [&] {
    if (call.flag("full")) return report::pipelines_json(call.store, ids);
    Json list = Json::array();
    for (const std::int64_t id : ids) list.push_back(summary_of(call.store, id));
    return to_text(Json{{"pipelines", list}});
  };
  return call.paged(
      call.answer(json, [&] { return report::pipelines_text(call.store, ids, platform::now(), call.style()); }), next);
}

Result<Response> show(Call& call) {
  const Pipeline pipeline = call.whole_pipeline();
  const Review review = history::review_of(call.store, pipeline);
  return call.answer([&] { return report::pipeline_json(pipeline, review); },
                     [&] {
                       return report::pipeline_text(pipeline, review, call.store.state(), call.invocation(),
                                                    platform::now(), call.style());
                     },
                     pipeline.status == PipelineStatus::passed || !pipeline.ended());
}

Result<Response> summary(Call& call) { return response_of(summary_json(call.store, call.pipeline.id)); }

Result<Response> cancel(Call& call) {
  call.store.pipelines.request_cancel(call.pipeline.id, platform::now());
  return response_of(summary_json(call.store, call.pipeline.id), "application/json", call.pipeline.ended() ? 200 : 202);
}

Result<Response> list_jobs(Call& call) {
  auto ids = call.store.listings.jobs(
      call.pipeline.id,
      {call.text("status"), call.text("owner"), call.text("cluster"), call.text("category"), call.text("signature")},
      call.integer("cursor").value_or(0), call.limit() + 1);
  const auto next = call.cut_to_page(ids);
  Json list = Json::array();
  const Pipeline page = call.store.pipelines.with_jobs(call.pipeline, ids);
  for (const Job& job : page.jobs) list.push_back(job);
  return call.paged(response_of(to_text(Json{{"jobs", list}})), next);
}

Result<Response> show_job(Call& call) {
  return response_of(job_json(call.pipeline, call.job(), history::review_of_jobs(call.store, call.pipeline)));
}

Result<Response> attempts(Call& call) {
  return response_of(report::document({{"attempts", Json(call.job())["attempts"]}}));
}

// For the routes that are about one attempt.
template <Response (*kAnswer)(const Call&, const Attempt&)>
Result<Response> of_attempt(Call& call) {
  const std::vector<Attempt>& all = call.job().attempts;
  const std::int64_t number = call.integer("attempt").value_or(std::ssize(all));
  if (number < 1 || number > std::ssize(all))
    return problem(404,
                   fmt::format("job {} has had {}", call.job().plan.name, report::counted(std::ssize(all), "attempt")));
  return kAnswer(call, all[number - 1]);
}

Response steps(const Call& call, const Attempt& attempt) {
  const Curves all = call.store.attempts.curves_of(attempt.id);
  return call.answer([&] { return report::steps_json(all); }, [&] { return report::steps_text(all, call.style()); });
}

Response curves(const Call& call, const Attempt& attempt) {
  return response_of(
      curves_json(call.store, call.pipeline, call.job(), attempt, call.count("limit").value_or(kUsualPoints)));
}

Response ranks(const Call& call, const Attempt& attempt) {
  return response_of(report::ranks_json(call.job().plan, attempt, call.store.attempts.events_of(attempt.id)));
}

Response samples(const Call& call, const Attempt& attempt) {
  const std::vector<Event> taken = call.store.observations.samples_of(attempt.id);
  return call.answer([&] { return report::samples_json(taken); },
                     [&] { return report::samples_text(taken, call.style()); });
}

Response environment(const Call& call, const Attempt& attempt) {
  const Environment known = call.store.observations.environment_of(attempt.id).value_or(Environment{});
  return call.answer([&] { return report::environment_json(attempt, known); },
                     [&] { return report::environment_text(attempt, known, call.style()); });
}

}  // namespace

Json summary_of(const store::Store& store, std::int64_t id) {
  const Pipeline pipeline = store.pipelines.with_job(id, std::nullopt).value();
  Json json = pipeline;
  json["chosen_cluster"] = pipeline.source.cluster.empty() ? Json() : Json(pipeline.source.cluster);
  for (const char* name : {"jobs", "skipped", "gpu_hours_used", "gpu_hours_saved"}) json.erase(name);
  auto counts = store.listings.job_counts(id);
  for (const std::string_view status : names_of(JobStatus{}))
    json["job_counts"][std::string(status)] = counts[from_name<JobStatus>(status).value()];
  return json;
}

std::string summary_json(const store::Store& store, std::int64_t id) { return report::document(summary_of(store, id)); }

std::vector<Route> pipeline_routes() {
  const Parameter attempt{"attempt", Type::integer, "From 1; by default the last"};
  const auto of_one = printable({attempt});
  return {
      {"GET", "/api/v1/pipelines", Role::viewer, "List pipelines, newest first", list_pipelines,
       printable(pageable({{"project"},
                           {"scope"},
                           {"branch"},
                           {"commit", Type::text, "A full hash"},
                           {"pull_request", Type::integer},
                           choice_of<PipelineStatus>("status", ""),
                           choice_of<Purpose>("purpose", ""),
                           {"full", Type::flag, "Also their GPU-hours, for which all their jobs are read"}}))},
      {"GET", "/api/v1/pipelines/{id}", Role::viewer, "A pipeline with all its jobs, as `meshci show` has it", show,
       printable(of_a_night({})), true},
      {"GET", "/api/v1/pipelines/{id}/summary", Role::viewer, "A pipeline with its jobs only counted", summary,
       of_a_night({})},
      {"POST", "/api/v1/pipelines/{id}/cancel", Role::operates, "Have a pipeline stopped", cancel, {}, false, 202},
      {"GET", "/api/v1/pipelines/{id}/jobs", Role::viewer, "List a pipeline's jobs", list_jobs,
       pageable({choice_of<JobStatus>("status", ""),
                 choice_of<Category>("category", "Of its diagnosis"),
                 {"signature", Type::text, "Of any of its attempts"},
                 {"owner"},
                 {"cluster"}})},
      {"GET", "/api/v1/pipelines/{id}/jobs/{job}", Role::viewer, "One job", show_job},
      {"GET", "/api/v1/pipelines/{id}/jobs/{job}/attempts", Role::viewer, "A job's attempts", attempts},
      {"GET", "/api/v1/pipelines/{id}/jobs/{job}/steps", Role::viewer, "A job's loss curve", of_attempt<steps>, of_one},
      {"GET",
       "/api/v1/pipelines/{id}/jobs/{job}/curves",
       Role::viewer,
       "A job's steps beside what they are held against",
       of_attempt<curves>,
       {attempt, {"limit", Type::integer, "How many points; 1,000 by default", false, {}, 10, 100'000}}},
      {"GET",
       "/api/v1/pipelines/{id}/jobs/{job}/ranks",
       Role::viewer,
       "How each of a job's ranks ended",
       of_attempt<ranks>,
       {attempt}},
      {"GET", "/api/v1/pipelines/{id}/jobs/{job}/samples", Role::viewer, "What a job's nodes used over time",
       of_attempt<samples>, of_one},
      {"GET", "/api/v1/pipelines/{id}/jobs/{job}/environment", Role::viewer, "The software that a job ran on",
       of_attempt<environment>, of_one},
  };
}

}  // namespace meshci::api
