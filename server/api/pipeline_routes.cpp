// The routes of pipelines and their jobs.

#include <fmt/core.h>

#include "common/platform/clock.h"
#include "server/api/route.h"
#include "server/report/code_record.h"
#include "server/report/curves.h"
#include "server/report/history_text.h"
#include "server/report/pipeline_documents.h"
#include "server/report/ranks.h"
#include "server/report/usage.h"
#include "store/history/review.h"

namespace meshci::api {
namespace {

constexpr int kUsualPoints = 1000;

Reply<report::PipelinePage> list_pipelines(Call& call) {
  if ((call.flag("full") || call.text("format") == "text") && !call.request.is_deferred) return deferred();
  auto ids = call.store.listings.pipelines({{call.text("branch"), call.text("project"), call.text("scope")},
                                            call.text("status"),
                                            call.text("purpose"),
                                            call.text("commit"),
                                            call.integer("pull_request")},
                                           call.integer("cursor").value_or(INT64_MAX), call.limit() + 1);
  const auto next = call.cut_to_page(ids);
  const bool is_full = call.flag("full");
  const auto detail = is_full ? report::PipelineDetail::totals : report::PipelineDetail::summary;
  const report::PipelinePage page{{report::pipeline_list(call.store, ids, detail), next}};
  const auto text = [&] { return report::pipelines_text(call.store, ids, platform::now(), call.style()); };
  return call.paged(call.answer(page, text, true, is_full ? report::Layout::indented : report::Layout::one_line), next);
}

Reply<report::PipelineDocument> show(Call& call) {
  report::PipelineDocument document{call.whole_pipeline()};
  const Pipeline& pipeline = document.pipeline;
  document.review = history::review_of(call.store, pipeline);
  const auto text = [&] {
    return report::pipeline_text(pipeline, document.review, call.store, call.invocation(), platform::now(),
                                 call.style());
  };
  return call.answer(document, text, pipeline.status == PipelineStatus::passed || !pipeline.ended());
}

Reply<report::PipelineSummary> summary(Call& call) { return report::pipeline_summary(call.store, call.pipeline.id); }

Reply<report::PipelineSummary> cancel(Call& call) {
  call.store.pipelines.request_cancel(call.pipeline.id, platform::now());
  return {report::pipeline_summary(call.store, call.pipeline.id), call.pipeline.ended() ? 200 : 202};
}

Reply<report::JobPage> list_jobs(Call& call) {
  auto ids = call.store.listings.jobs(
      call.pipeline.id,
      {call.text("status"), call.text("owner"), call.text("cluster"), call.text("category"), call.text("signature")},
      call.integer("cursor").value_or(0), call.limit() + 1);
  const auto next = call.cut_to_page(ids);
  return call.paged(on_one_line(report::JobPage{{{call.store.pipelines.jobs_in(call.pipeline, ids)}, next}}), next);
}

Reply<report::JobDetail> show_job(Call& call) {
  return report::job_detail(call.pipeline, call.job(),
                            history::review_of_jobs(call.store, call.pipeline_with_only_job()));
}

Reply<report::AttemptList> attempts(Call& call) { return report::AttemptList{call.job().attempts}; }

// For the routes that are about one attempt.
template <auto kAnswer>
std::invoke_result_t<decltype(kAnswer), const Call&, const Attempt&> of_attempt(Call& call) {
  const std::vector<Attempt>& all = call.job().attempts;
  const std::int64_t number = call.integer("attempt").value_or(std::ssize(all));
  if (number < 1 || number > std::ssize(all))
    return problem(404,
                   fmt::format("job {} has had {}", call.job().plan.name, report::counted(std::ssize(all), "attempt")));
  return kAnswer(call, all[number - 1]);
}

Reply<report::StepList> steps(const Call& call, const Attempt& attempt) {
  const report::StepList list{call.store.attempts.curves_of(attempt.id)};
  return call.answer(list, [&] { return report::steps_text(list.curves, call.style()); });
}

Reply<report::CurvesDocument> curves(const Call& call, const Attempt& attempt) {
  return on_one_line(report::curves_document(call.store, call.pipeline, call.job(), attempt,
                                             call.count("limit").value_or(kUsualPoints)));
}

Reply<report::RanksDocument> ranks(const Call& call, const Attempt& attempt) {
  return on_one_line(report::ranks_document(call.store, call.job().plan, attempt));
}

Reply<report::SampleList> samples(const Call& call, const Attempt& attempt) {
  const report::SampleList list{call.store.observations.samples_of(attempt.id)};
  return call.answer(list, [&] { return report::samples_text(list.events, call.style()); });
}

Reply<report::EnvironmentDocument> environment(const Call& call, const Attempt& attempt) {
  const Environment known = call.store.observations.environment_of(attempt.id).value_or(Environment{});
  return call.answer(report::EnvironmentDocument{attempt, known},
                     [&] { return report::environment_text(attempt, known, call.style()); });
}

Reply<report::CodeDocument> code_that_ran(const Call& call, const Attempt& attempt) {
  const report::CodeDocument document{call.store.code_records.of_attempt(attempt.id)};
  return call.answer(document,
                     [&] { return report::code_text(document.record, call.flag("functions"), call.style()); });
}

}  // namespace

std::vector<Route> pipeline_routes() {
  const Parameter attempt{"attempt", Type::integer, "From 1; by default the last"};
  const auto of_one = printable({attempt});
  return {
      Route("GET", "/api/v1/pipelines", Role::viewer, "List pipelines, newest first", list_pipelines,
            printable(pageable({{"project"},
                                {"scope"},
                                {"branch"},
                                {"commit", Type::text, "A full hash"},
                                {"pull_request", Type::integer},
                                choice_of<PipelineStatus>("status", ""),
                                choice_of<Purpose>("purpose", ""),
                                {"full", Type::flag, "Also their GPU-hours, for which all their jobs are read"}}))),
      Route("GET", "/api/v1/pipelines/{id}", Role::viewer, "A pipeline with all its jobs, as `meshci show` has it",
            show, printable(of_a_night({})), {.is_cached = true}),
      Route("GET", "/api/v1/pipelines/{id}/summary", Role::viewer, "A pipeline with its jobs only counted", summary,
            of_a_night({})),
      Route("POST", "/api/v1/pipelines/{id}/cancel", Role::operates, "Have a pipeline stopped", cancel, {},
            {.status = 202}),
      Route("GET", "/api/v1/pipelines/{id}/jobs", Role::viewer, "List a pipeline's jobs", list_jobs,
            pageable({choice_of<JobStatus>("status", ""),
                      choice_of<Category>("category", "Of its diagnosis"),
                      {"signature", Type::text, "Of any of its attempts"},
                      {"owner"},
                      {"cluster"}})),
      Route("GET", "/api/v1/pipelines/{id}/jobs/{job}", Role::viewer, "One job", show_job),
      Route("GET", "/api/v1/pipelines/{id}/jobs/{job}/attempts", Role::viewer, "A job's attempts", attempts),
      Route("GET", "/api/v1/pipelines/{id}/jobs/{job}/steps", Role::viewer, "A job's loss curve", of_attempt<steps>,
            of_one),
      Route("GET", "/api/v1/pipelines/{id}/jobs/{job}/curves", Role::viewer,
            "A job's steps beside what they are held against", of_attempt<curves>,
            {attempt, integer_in("limit", "How many points; 1,000 by default", 10, 100'000)}),
      Route("GET", "/api/v1/pipelines/{id}/jobs/{job}/ranks", Role::viewer, "How each of a job's ranks ended",
            of_attempt<ranks>, {attempt}),
      Route("GET", "/api/v1/pipelines/{id}/jobs/{job}/samples", Role::viewer, "What a job's nodes used over time",
            of_attempt<samples>, of_one),
      Route("GET", "/api/v1/pipelines/{id}/jobs/{job}/environment", Role::viewer, "The software that a job ran on",
            of_attempt<environment>, of_one),
      Route("GET", "/api/v1/pipelines/{id}/jobs/{job}/code", Role::viewer, "The files and functions that a job ran",
            of_attempt<code_that_ran>,
            printable({attempt, {"functions", Type::flag, "In the text, name each function"}})),
  };
}

}  // namespace meshci::api
