// The routes for those who run the service.

#include <fmt/core.h>

#include "common/platform/clock.h"
#include "scheduler/workspace/node_reports.h"
#include "server/api/route.h"
#include "server/report/fleet.h"
#include "server/report/service_documents.h"
#include "server/report/service_text.h"
#include "server/service/start.h"
#include "server/service/tokens.h"

namespace meshci::api {
namespace {

// A full disk is no reason to restart the service, so that is still a 200.
Reply<report::HealthDocument> health(Call& call) {
  const bool is_stuck = platform::now() > call.hub.last_turn.load() + std::chrono::minutes(2);
  if (call.hub.is_disk_full) return on_one_line(report::HealthDocument{report::HealthStatus::disk_full});
  if (is_stuck) return on_one_line(report::HealthDocument{report::HealthStatus::stuck}, 503);
  return on_one_line(report::HealthDocument{report::HealthStatus::ok});
}

constexpr const char* kMetricsType = "text/plain; version=0.0.4; charset=utf-8";

Response metrics(Call& call) { return response_of(metrics_text(call), kMetricsType); }

// These are apart from the service's own, which must not wait for a cluster's work_dir.
Response node_metrics(Call& call) {
  const Fleet fleet = workspace::read_fleet(call.hub.state(), call.project->settled->clusters);
  return response_of(fleet_metrics_text(fleet.nodes, platform::now()), kMetricsType);
}

Response openapi(Call& call) { return response_of(openapi_json(call.prefix()), kJson); }

Reply<report::ProjectList> projects(Call& call) {
  report::ProjectList list;
  for (const auto& [name, project] : call.config->projects) {
    report::ProjectDocument& entry = list.items.emplace_back(report::ProjectDocument{name});
    for (const auto& scope : project.settled->scopes) entry.scopes.push_back(scope.first);
    for (const Cluster& cluster : project.settled->clusters) entry.clusters.push_back(cluster.name);
    for (const service::Schedule& one : project.schedules)
      entry.schedules.push_back(
          {one.scope, one.branch, one.expression, one.zone, one.cron.next_after(platform::now())});
  }
  return list;
}

Reply<report::NodeList> nodes(Call& call) {
  std::vector<Cluster> clusters = call.project->settled->clusters;
  if (const auto name = call.text("cluster")) {
    std::erase_if(clusters, [&](const Cluster& cluster) { return cluster.name != *name; });
    if (clusters.empty()) return problem(404, fmt::format("there is no cluster '{}'", *name));
  }
  const Fleet fleet = workspace::read_fleet(call.hub.state(), clusters);
  const Time now = platform::now();
  return call.answer(
      report::NodeList{fleet.nodes, now}, [&] { return report::fleet_text(fleet.nodes, now, call.style()); },
      fleet.is_well(now));
}

Response badge(Call& call) {
  const std::string scope = call.text("scope").value_or("nightly");
  const std::string branch = call.text("branch") ? *call.text("branch") : service::own_branch(*call.project);
  const auto night = call.store.timeline.latest_night(
      {branch.empty() ? std::nullopt : std::optional(branch), call.project->name, scope});
  return response_of(
      report::badge_svg(scope, night ? std::optional(call.store.pipelines.header(*night)->status) : std::nullopt),
      "image/svg+xml");
}

Reply<report::QueueDocument> queue(Call& call) {
  if (call.request.method == "PUT") call.store.service.set_paused(call.flag("paused"));
  const bool is_paused = call.store.service.is_paused();
  const int running = call.store.listings.running_job_counts()[JobStatus::running];
  return call.answer(report::QueueDocument{is_paused, running}, [&] { return report::queue_text(is_paused, running); });
}

Reply<report::TokenList> tokens_answer(const Call& call, const std::vector<Token>& tokens) {
  const Time now = platform::now();
  return call.answer(report::TokenList{tokens, now}, [&] { return report::tokens_text(tokens, now, call.style()); });
}

Reply<report::TokenList> list_tokens(Call& call) { return tokens_answer(call, call.store.tokens.all()); }

Reply<report::NewToken> add_token(Call& call) {
  const auto [token, secret] =
      service::create_token(call.store, call.text("name").value_or(""), from_name<Role>(*call.text("role")).value(),
                            call.count("days").value_or(service::kTokenDays), platform::now());
  return {{token, secret}, 201};
}

Reply<report::TokenList> revoke_token(Call& call) {
  const auto token = call.store.tokens.revoke(call.item, platform::now());
  return token ? tokens_answer(call, {*token}) : problem(404, "there is no such token");
}

Reply<report::AuditPage> audit(Call& call) {
  const auto entries = call.store.tokens.audit(call.integer("cursor").value_or(INT64_MAX), call.limit());
  const auto next = std::ssize(entries) == call.limit() ? report::Cursor(entries.back().id) : std::nullopt;
  const auto text = [&] { return report::audit_text(entries, call.style()); };
  return call.paged(call.answer(report::AuditPage{{{{entries}}, next}}, text), next);
}

Reply<report::TaskPage> outbox(Call& call) {
  const std::vector<Task> tasks = call.store.outbox.troubles(call.integer("cursor").value_or(INT64_MAX), call.limit());
  const auto next = std::ssize(tasks) == call.limit() ? report::Cursor(tasks.back().id) : std::nullopt;
  return call.paged(Reply(report::TaskPage{{{tasks}, next}}), next);
}

}  // namespace

std::vector<Route> operation_routes() {
  Parameter role = choice_of<Role>("role", "What it may do");
  role.is_required = true;
  return {
      Route("GET", "/healthz", std::nullopt, "Whether it lives", health),
      Route("GET", "/metrics", Role::viewer, "For Prometheus", metrics, {}, {.type = "text/plain"}),
      Route("GET", "/api/v1/openapi.json", Role::viewer, "This document", openapi),
      Route("GET", "/api/v1/projects", Role::viewer, "The projects, and when their schedules next fire", projects),
      Route("GET", "/api/v1/projects/{project}/nodes", Role::viewer, "The health of a project's nodes", nodes,
            printable({{"cluster"}}), {.is_slow = true}),
      Route("GET", "/api/v1/projects/{project}/nodes/metrics", Role::viewer, "The same, for Prometheus", node_metrics,
            {}, {.is_slow = true, .type = "text/plain"}),
      Route("GET", "/api/v1/projects/{project}/badge.svg", Role::viewer, "The latest night's status", badge,
            {{"scope"}, {"branch"}}, {.type = "image/svg+xml"}),
      Route("GET", "/api/v1/queue", Role::viewer, "Whether the queue is paused, and how many jobs still run", queue,
            printable()),
      Route("PUT", "/api/v1/queue", Role::admin, "Pause the queue, or open it", queue,
            printable({{"paused", Type::flag, "true or false", true}})),
      Route("GET", "/api/v1/tokens", Role::admin, "List tokens", list_tokens, printable()),
      Route("POST", "/api/v1/tokens", Role::admin, "Make a token, whose secret is shown only now", add_token,
            {role,
             {"name", Type::text, "For the audit log"},
             integer_in("days", "Until it expires; 365 by default, and 0 is never", 0, 36'500)},
            {.status = 201}),
      Route("DELETE", "/api/v1/tokens/{number}", Role::admin, "Revoke a token", revoke_token, printable()),
      Route("GET", "/api/v1/audit", Role::admin, "Who changed what, newest first", audit, printable(pageable())),
      Route("GET", "/api/v1/outbox", Role::admin, "The tasks that wait or were given up", outbox, pageable()),
  };
}

}  // namespace meshci::api
