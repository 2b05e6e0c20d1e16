// The dashboard's page, its log-in, and the views that span many nights.

#include "common/platform/clock.h"
#include "server/api/route.h"
#include "server/api/router.h"
#include "server/operations/suspects.h"
#include "server/report/hosts.h"
#include "server/report/overview.h"
#include "server/report/service_documents.h"
#include "server/service/digest.h"
#include "web/page.h"

namespace meshci::api {
namespace {

constexpr int kUsualNights = 30;

Response page(Call& call) {
  static const std::string tag = "W/\"" + service::sha256(web::page()).substr(0, 16) + "\"";
  const bool is_packed = call.request.header("accept-encoding").find("gzip") != std::string::npos;
  Response response = response_of(std::string(is_packed ? web::gzipped_page() : web::page()), kHtml);
  response.headers = {{"Content-Security-Policy", web::policy()},
                      {"Cache-Control", "no-cache"},
                      {"ETag", tag},
                      {"Vary", "Accept-Encoding"},
                      {"Referrer-Policy", "same-origin"}};
  if (call.request.header("if-none-match") == tag) {
    response.status = 304;
    response.body.reset();
  } else if (is_packed) {
    response.headers.emplace_back("Content-Encoding", "gzip");
  }
  return response;
}

Reply<report::SessionDocument> session(Call& call) {
  const std::string& method = call.request.method;
  if (method == "POST" && !call.token) return problem(400, "there is no token to log in with");
  const bool is_known = call.token && method != "DELETE";
  Reply reply(report::SessionDocument{is_known ? call.token : std::nullopt});
  if (method == "GET") return reply;
  const std::string secret = is_known ? credential_in(call.request, call.hub.state()).secret : "";
  reply.response.headers.emplace_back("Set-Cookie", cookie_of(secret, call.request, call.hub.state(), *call.config));
  return reply;
}

Reply<report::BranchList> branches(Call& call) { return report::BranchList{call.store.overview.branches()}; }

Reply<report::NightsDocument> nights(Call& call) {
  const int limit = call.count("limit").value_or(kUsualNights);
  auto ids = call.store.overview.nights_up_to(call.pipeline, limit + 1);
  const auto earlier = std::ssize(ids) > limit ? std::optional(ids.back()) : std::nullopt;
  if (earlier) ids.pop_back();
  return on_one_line(report::nights_document(call.store, ids, earlier));
}

Reply<report::CommitsDocument> commits(Call& call) {
  const auto since = find_pipeline(call, *call.text("since"));
  if (!since) return problem(404, since.error());
  return report::CommitsDocument{
      operations::SuspectFinder(call.store).between(since->id, call.pipeline.id, call.texts("job"))};
}

Reply<report::HostList> hosts(Call& call) {
  if (!call.request.is_deferred) return deferred();
  const Time now = platform::now();
  const Time since = now - std::chrono::days(call.count("days").value_or(report::kUsualHostDays));
  const report::HostList list{{call.store.overview.hosts(call.project->name, call.text("cluster"), since, now)}};
  return call.answer(list, [&] { return report::hosts_text(list.items, call.style()); });
}

}  // namespace

std::vector<Route> dashboard_routes() {
  return {
      Route("GET", "/", std::nullopt, "The dashboard", page, {}, {.type = "text/html"}),
      Route("GET", "/api/v1/session", Role::viewer, "The name and role of the caller's token", session),
      Route("POST", "/api/v1/session", Role::viewer, "Keep the caller's token in a cookie", session),
      Route("DELETE", "/api/v1/session", Role::viewer, "Remove that cookie", session),
      Route("GET", "/api/v1/branches", Role::viewer, "Each project's scopes and branches that have run", branches),
      Route("GET", "/api/v1/pipelines/{id}/nights", Role::viewer,
            "Each job's outcome, in a pipeline and the nights before it", nights,
            of_a_night({integer_in("limit", "How many nights; 30 by default", 1, 120)}), {.is_cached = true}),
      Route("GET", "/api/v1/pipelines/{id}/commits", Role::viewer,
            "The commits that a pipeline has and an earlier one lacks", commits,
            {{"since", Type::integer, "The earlier one", true},
             {"job", Type::texts, "Those that changed code which it ran come first"}},
            {.is_cached = true}),
      Route("GET", "/api/v1/projects/{project}/hosts", Role::viewer,
            "The failures that arose on each host, the most first", hosts,
            printable({{"cluster"}, integer_in("days", "How far back; 14 by default", 1, report::kMostHostDays)})),
  };
}

}  // namespace meshci::api
