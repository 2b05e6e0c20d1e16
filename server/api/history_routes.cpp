// The routes that look back over the nights.

#include <algorithm>

#include <climits>

#include "server/api/one_file.h"
#include "server/api/route.h"
#include "server/operations/suspects.h"
#include "server/report/history_documents.h"
#include "server/report/history_text.h"
#include "server/report/incident_text.h"
#include "server/report/junit.h"
#include "server/report/morning.h"
#include "store/history/diff.h"
#include "store/history/incidents.h"
#include "store/history/job_history.h"
#include "store/history/lookup.h"
#include "store/history/review.h"

namespace meshci::api {
namespace {

Reply<report::ReportDocument> morning(Call& call) {
  const std::string format = call.text("format").value_or("json");
  if ((format == "junit" || format == "html") && call.text("owner"))
    return fail({.message = "the format " + format + " is not for one owner", .fix = "leave one of them out"});
  const Pipeline pipeline = call.whole_pipeline();
  if (format == "html") {
    Response page = response_of(one_file(call.store, pipeline), kHtml);
    page.headers = {{"Content-Disposition", "attachment; filename=meshci-" + std::to_string(pipeline.id) + ".html"}};
    return page;
  }
  if (format == "junit")
    return response_of(report::junit_xml(pipeline, history::review_of(call.store, pipeline)), "application/xml");
  const report::ReportDocument document{operations::morning_report(call.store, pipeline, call.text("owner"))};
  if (format == "markdown")
    return response_of(report::morning_markdown(document.morning, call.invocation()), kMarkdown);
  return call.answer(document, [&] { return report::morning_text(document.morning, call.invocation(), call.style()); });
}

Reply<report::IncidentList> incidents(Call& call) {
  auto list = history::incidents_after(call.store, call.pipeline.id,
                                       call.flag("all") ? history::IncidentsOf::all_time : history::IncidentsOf::open);
  if (const auto owner = call.text("owner"))
    std::erase_if(list, [&](const Incident& one) { return std::ranges::count(one.owners, *owner) == 0; });
  return call.answer(report::IncidentList{list},
                     [&] { return report::incidents_text(list, call.pipeline, call.invocation(), call.style()); });
}

Reply<report::ShiftList> regressions(Call& call) {
  auto shifts =
      history::shifts_up_to(call.store, call.whole_pipeline(), call.flag("all") ? INT_MAX : history::kRecentRuns);
  if (const auto owner = call.text("owner"))
    std::erase_if(shifts, [&](const Shift& one) { return one.owner != *owner; });
  return call.answer(report::ShiftList{shifts}, [&] { return report::shifts_text(shifts, call.style()); });
}

Reply<report::FlakyList> flaky(Call& call) {
  const auto jobs = history::flaky_jobs(call.store, call.whole_pipeline());
  return call.answer(report::FlakyList{jobs}, [&] { return report::flaky_text(jobs, call.style()); });
}

Reply<report::HistoryDocument> history(Call& call) {
  const report::HistoryDocument document{
      history::job_history(call.store, call.pipeline, call.job().plan.key(), call.limit())};
  return call.answer(document, [&] { return report::history_text(document.history, call.style()); });
}

Reply<report::ShiftList> changes_of_job(Call& call) {
  auto shifts = history::shifts_up_to(call.store, call.pipeline_with_only_job(), call.limit());
  for (Shift& shift : shifts) history::explain(call.store, call.pipeline, shift);
  return report::ShiftList{std::move(shifts)};
}

Reply<report::DiffDocument> diff(Call& call) {
  if (!call.request.is_deferred) return deferred();
  const auto offset = [&](const char* name) { return std::chrono::minutes(call.count(name).value_or(0)); };
  const auto pair =
      history::find_pair(call.store, *call.text("before"), *call.text("after"),
                         {call.text("branch"), call.text("project"), call.text("scope")},
                         history::OtherProjects::left_out, {offset("before_utc_offset"), offset("after_utc_offset")});
  if (!pair) return fail(pair.error());
  const auto found = history::diff_of(call.store, pair->first, pair->second, call.texts("jobs"));
  if (!found) return fail(found.error());
  auto reply = call.answer(
      report::DiffDocument{*found}, [&] { return report::diff_text(*found, report::Medium::text); },
      !found->is_worse());
  if (call.text("format") != "markdown") return reply;
  Response markdown = response_of(report::diff_text(*found, report::Medium::markdown), kMarkdown);
  markdown.headers = reply.response.headers;
  return markdown;
}

}  // namespace

std::vector<Route> history_routes() {
  const Parameter owner{"owner", Type::text, "Only what is theirs"};
  const Parameter color{"color", Type::flag, "ANSI colours in text"};
  const Parameter all{"all", Type::flag, "In the whole history"};
  const Parameter runs = integer_in("limit", "How many runs; 50 by default", 1, 1e6);
  return {
      Route(
          "GET", "/api/v1/pipelines/{id}/report", Role::viewer, "The morning report", morning,
          of_a_night({owner, color, {"format", Type::text, "", false, {"json", "text", "markdown", "junit", "html"}}}),
          {.is_cached = true}),
      Route("GET", "/api/v1/pipelines/{id}/incidents", Role::viewer,
            "The incidents that are open after a pipeline, or that it fixed", incidents,
            printable(of_a_night({owner, all})), {.is_cached = true}),
      Route("GET", "/api/v1/pipelines/{id}/regressions", Role::viewer, "The changes in each job's metrics", regressions,
            printable(of_a_night({owner, all})), {.is_cached = true}),
      Route("GET", "/api/v1/pipelines/{id}/flaky", Role::viewer, "The jobs that both pass and fail at one commit",
            flaky, printable(of_a_night({})), {.is_cached = true}),
      Route("GET", "/api/v1/pipelines/{id}/jobs/{job}/history", Role::viewer, "A job's metrics, run by run", history,
            printable({runs})),
      Route("GET", "/api/v1/pipelines/{id}/jobs/{job}/changes", Role::viewer,
            "The changes in a job's metrics, and what came with each", changes_of_job, {runs}),
      Route(
          "GET", "/api/v1/diff", Role::viewer, "Compare two pipelines, branches, dates or commits", diff,
          of_a_night({{"before", Type::text, "A pipeline, or a branch, date or commit for its latest night", true},
                      {"after", Type::text, "Likewise", true},
                      integer_in("before_utc_offset", "Minutes by which that date's zone is ahead of UTC", -1440, 1440),
                      integer_in("after_utc_offset", "Likewise", -1440, 1440),
                      {"jobs", Type::texts, "Names or patterns"},
                      color,
                      {"format", Type::text, "", false, {"json", "text", "markdown"}}})),
  };
}

}  // namespace meshci::api
