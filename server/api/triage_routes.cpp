// The routes of what people do about failures: quarantines, acceptances, bisections and retriage.

#include "common/platform/clock.h"
#include "server/api/route.h"
#include "server/operations/accept.h"
#include "server/operations/quarantine.h"
#include "server/operations/retriage.h"
#include "server/report/bisection_text.h"
#include "server/report/diagnosis_text.h"
#include "server/report/history_documents.h"
#include "server/report/history_text.h"
#include "server/report/incident_text.h"
#include "server/service/bisections.h"
#include "store/history/lookup.h"

namespace meshci::api {
namespace {

// Of a list that is oldest first. Returns the next page's cursor.
template <class Item>
report::Cursor page_from_newest(const Call& call, std::vector<Item>& items) {
  std::erase_if(items, [&](const Item& one) { return one.id >= call.integer("cursor").value_or(INT64_MAX); });
  std::ranges::reverse(items);
  return call.cut_to_page(items, &Item::id);
}

Reply<report::QuarantineList> quarantines_answer(const Call& call, const operations::Quarantined& done, int status) {
  const Time now = platform::now();
  auto reply = call.answer(report::QuarantineList{done.added, now}, [&] {
    return report::quarantines_text(done.added, now, call.style()) +
           report::uncovered_text(done.uncovered, call.style());
  });
  reply.response.status = status;
  return reply;
}

Reply<report::QuarantinePage> list_quarantines(Call& call) {
  const Time now = platform::now();
  std::vector<Quarantine> all = call.store.quarantines.all();
  std::erase_if(all, [&](const Quarantine& one) {
    return (!call.flag("all") && !one.holds_at(now)) || one.project != call.text("project").value_or(one.project) ||
           one.signature != call.text("signature").value_or(one.signature);
  });
  const auto next = page_from_newest(call, all);
  const auto text = [&] { return report::quarantines_text(all, now, call.style()); };
  return call.paged(call.answer(report::QuarantinePage{{{all, now}, next}}, text), next);
}

Reply<report::QuarantineList> add_quarantines(Call& call) {
  const operations::QuarantineRequest asked{.reason = *call.text("reason"),
                                            .link = call.text("link").value_or(""),
                                            .owner = call.text("owner").value_or(""),
                                            .every = call.count("every").value_or(1),
                                            .days = call.count("days"),
                                            .until = call.text("until").value_or(""),
                                            .replace = call.flag("replace")};
  const Pipeline pipeline = call.whole_pipeline();
  const Time now = platform::now();
  const auto done = call.named_job
                        ? operations::quarantine_job(call.store, pipeline, call.job(), call.texts("also"), asked, now)
                        : operations::quarantine_failure(call.store, pipeline, *call.text("signature"),
                                                         call.texts("jobs"), asked, now);
  if (!done) return fail(done.error());
  return quarantines_answer(call, *done, 201);
}

Reply<report::QuarantineList> lift_quarantine(Call& call) {
  const auto lifted = operations::lift_quarantine(call.store, call.item, platform::now());
  return lifted ? quarantines_answer(call, {.added = {*lifted}}, 200) : problem(404, lifted.error());
}

Reply<report::AcceptanceList> list_acceptances(Call& call) {
  const std::vector<Acceptance> all = call.store.acceptances.all();
  return call.answer(report::AcceptanceList{all}, [&] { return report::acceptances_text(all, call.style()); });
}

Reply<report::AcceptedFiles> accept(Call& call) {
  const operations::AcceptRequest asked{.jobs = call.texts("jobs"),
                                        .who = call.actor,
                                        .why = *call.text("reason"),
                                        .force = call.flag("force"),
                                        .writes_files = false};
  const auto accepted = operations::accept(call.store, call.whole_pipeline(), asked, platform::now());
  if (!accepted) return fail(accepted.error());
  return {{{{accepted->acceptances}}, accepted->files}, 201};
}

Reply<report::BisectionPage> list_bisections(Call& call) {
  std::vector<Bisection> all = call.store.bisections.all();
  std::erase_if(
      all, [&](const Bisection& one) { return one.goal.project != call.text("project").value_or(one.goal.project); });
  const auto next = page_from_newest(call, all);
  return call.paged(
      call.answer(report::BisectionPage{{{all}, next}}, [&] { return report::bisections_text(all, call.style()); }),
      next);
}

Reply<report::BisectionDocument> show_bisection(Call& call) {
  const auto one = history::find_bisection(call.store, call.item);
  if (!one) return problem(404, one.error());
  return call.answer(report::BisectionDocument{*one},
                     [&] { return report::bisection_text(*one, call.invocation(), call.style()); });
}

Reply<report::BisectionDocument> cancel_bisection(Call& call) {
  const auto one = history::find_bisection(call.store, call.item);
  if (!one) return problem(404, one.error());
  if (!one->is_served) return problem(409, "this bisection is not the service's", "interrupt its `meshci bisect`");
  if (one->status == BisectionStatus::running) service::cancel_bisection(call.hub, call.store, one->id);
  return {{*one}, 202};
}

Reply<report::RetriagedList> retriage(Call& call) {
  const auto project = find_project(call, call.pipeline.project);
  if (!project) return fail(project.error());
  const bool is_dry = call.flag("dry_run");
  const auto done = operations::retriage(call.store, {call.pipeline.id, (*project)->settled->triage_rules, is_dry});
  if (!done) return fail(done.error());
  return call.answer(report::RetriagedList{done->attempts},
                     [&] { return report::retriaged_text(done->attempts, is_dry, call.style()); });
}

std::vector<Parameter> quarantining(std::vector<Parameter> more) {
  more.insert(more.end(), {{"reason", Type::text, "Why it is put up with", true},
                           {"link", Type::text, "Where its fix is tracked; by default its incident's issue"},
                           {"owner", Type::text, "By default each recipe's"},
                           integer_in("days", "Until it expires; 14 by default", 1, 3650),
                           {"until", Type::text, "Its last day, as YYYY-MM-DD"},
                           integer_in("every", "Try each job in one run of this many", 1, 1000),
                           {"replace", Type::flag, "Even if a job has one with another reason, link or owner"}});
  return printable(std::move(more));
}

}  // namespace

std::vector<Route> triage_routes() {
  return {
      Route("GET", "/api/v1/quarantines", Role::viewer, "List quarantines, newest first", list_quarantines,
            printable(pageable({{"project"},
                                {"signature", Type::text, "Only those of this failure"},
                                {"all", Type::flag, "Also those that have ended"}}))),
      Route("POST", "/api/v1/pipelines/{id}/jobs/{job}/quarantine", Role::operates,
            "Cover the way in which a job failed", add_quarantines,
            quarantining({{"also", Type::texts, "Names or patterns of other jobs that fail in the same way"}}),
            {.status = 201}),
      Route("POST", "/api/v1/pipelines/{id}/quarantine", Role::operates, "Cover an incident's failure", add_quarantines,
            quarantining({{"signature", Type::text, "The incident's", true},
                          {"jobs", Type::texts, "Names or patterns; by default all that fail in this way"}}),
            {.status = 201}),
      Route("DELETE", "/api/v1/quarantines/{number}", Role::operates, "Lift a quarantine", lift_quarantine,
            printable()),
      Route("GET", "/api/v1/acceptances", Role::viewer, "List who accepted which numbers, and why", list_acceptances,
            printable()),
      Route("POST", "/api/v1/pipelines/{id}/accept", Role::operates,
            "Take jobs' numbers for the right ones, and get their golden files", accept,
            {{"jobs", Type::texts, "Their names", true},
             {"reason", Type::text, "Why these numbers are right", true},
             {"force", Type::flag, "Even if steps or columns would be lost"}},
            {.status = 201}),
      Route("GET", "/api/v1/bisections", Role::viewer, "List bisections, newest first", list_bisections,
            printable(pageable({{"project"}}))),
      Route("GET", "/api/v1/bisections/{number}", Role::viewer, "One bisection", show_bisection, printable()),
      Route("POST", "/api/v1/bisections/{number}/cancel", Role::operates, "Have a bisection stopped", cancel_bisection,
            {}, {.status = 202}),
      Route("POST", "/api/v1/pipelines/{id}/retriage", Role::operates, "Diagnose a pipeline's failures again", retriage,
            printable({{"dry_run", Type::flag, "Store nothing"}}), {.is_slow = true}),
  };
}

}  // namespace meshci::api
