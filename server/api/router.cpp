#include "server/api/router.h"

#include <condition_variable>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/logs/text.h"
#include "common/platform/clock.h"
#include "server/service/log.h"
#include "server/service/start.h"
#include "server/service/tokens.h"
#include "store/history/lookup.h"

namespace meshci::api {
namespace {

using Names = std::map<std::string, std::string>;

constexpr std::size_t kMostAddresses = 10'000;
constexpr std::chrono::seconds kPreparerPause{5};

std::optional<Names> match(std::string_view path, const std::vector<std::string>& segments) {
  Names names;
  if (path == "/") path = "";
  for (const std::string& segment : segments) {
    if (path.empty()) return std::nullopt;
    const std::string_view part = path.substr(1, path.find('/', 1) - 1);
    path.remove_prefix(part.size() + 1);
    if (part.starts_with('{')) {
      names[std::string(part)] = segment;
    } else if (part != segment) {
      return std::nullopt;
    }
  }
  return path.empty() ? std::optional(names) : std::nullopt;
}

Response with_header(Response response, const char* name, const std::string& value) {
  response.headers.emplace_back(name, value);
  return response;
}

Response unauthorized(const char* detail) {
  return with_header(problem(401, detail, "send `Authorization: Bearer TOKEN`; `meshci token create` makes one"),
                     "WWW-Authenticate", "Bearer");
}

std::optional<Response> refusal_of(const Route& route, const Request& request, const Credential& credential,
                                   const std::optional<Token>& token, const service::Config& config) {
  if (!route.role) return std::nullopt;
  if (!token) {
    const bool is_open =
        config.is_public || (config.has_public_badges && std::string_view(route.traits.type) == "image/svg+xml");
    if (is_open && route.role == Role::viewer) return std::nullopt;
    return unauthorized("this needs a token");
  }
  if (token->role < *route.role) {
    return problem(
        403, fmt::format("this needs the role {}, and the token has {}", name_of(*route.role), name_of(token->role)));
  }
  const bool only_reads = request.method == "GET" && route.role == Role::viewer;
  if (credential.is_cookie && !only_reads && request.header(kDashboardHeader).empty())
    return problem(403, "a cookie alone does not allow this", "send `Authorization: Bearer TOKEN`");
  return std::nullopt;
}

Result<void> look_up(const Names& names, Call& call) {
  const auto name = [&](const char* key) { return names.contains(key) ? std::optional(names.at(key)) : std::nullopt; };
  if (const auto number = name("{number}"); number && number->find_first_not_of("0123456789") == std::string::npos)
    call.item = std::strtoll(number->c_str(), nullptr, 10);
  if (name("{project}"))
    return find_project(call, name("{project}")).map([&](const auto* project) { call.project = project; });
  if (!name("{id}")) return {};
  auto found = find_pipeline(call, *name("{id}"));
  if (!found) return fail(found.error());
  call.pipeline = std::move(*found);
  const auto job = name("{job}");
  if (job) call.named_job = call.store.pipelines.job_named(call.pipeline, *job);
  // All of its jobs are read only to say which may have been meant.
  if (job && !call.named_job) return fail(history::find_job(call.whole_pipeline(), *job).error());
  return {};
}

// Ends the stream when its token is revoked or expires, or on an error. A client resumes from its last event.
Stream guarded(Stream stream, const service::Hub& hub, const std::string& secret) {
  return [inner = std::move(stream), &hub, secret]() -> Piece {
    try {
      const bool may_read = secret.empty() ? hub.config()->is_public
                                           : service::token_of(store_of(hub), secret, platform::now()).has_value();
      if (may_read) return inner();
    } catch (const std::exception& error) {
      service::log(service::Level::error, "stream_failed", {{"error", error.what()}});
    }
    return {.is_last = true};
  };
}

// The key leaves out the parameters that only chose the pipeline. Only the formats other than JSON name the service.
std::string cache_key(const Route& route, const Call& call) {
  std::string key =
      fmt::format("{} {} {}", route.path, call.pipeline.id, call.text("format") ? call.invocation().server : "");
  for (const auto& [name, value] : call.request.query) {
    if (name != "project" && name != "scope" && name != "branch")
      key += fmt::format(" {}={}:{}", name, value.size(), value);
  }
  return key;
}

}  // namespace

const std::vector<Route>& all_routes() {
  static const std::vector<Route> routes = [] {
    std::vector<Route> all;
    for (const auto some :
         {operation_routes, start_routes, pipeline_routes, log_routes, history_routes, triage_routes, dashboard_routes})
      std::ranges::move(some(), std::back_inserter(all));
    return all;
  }();
  return routes;
}

Router::Router(service::Hub& hub)
    : hub_(hub), preparer_([this](const std::stop_token& stop) { keep_reports_ready(stop); }) {}

// A large night's report takes a second to make, which its first reader should not have to wait.
void Router::keep_reports_ready(const std::stop_token& stop) {
  const Route& report =
      *std::ranges::find(all_routes(), std::string_view("/api/v1/pipelines/{id}/report"), &Route::path);
  const Request request{.method = "GET", .is_deferred = true};
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any rest;
  for (std::int64_t ready = -1; !rest.wait_for(lock, stop, kPreparerPause, [&] { return stop.stop_requested(); });) {
    try {
      store::Store& store = store_of(hub_);
      if (const std::int64_t edition = store.listings.edition(); std::exchange(ready, edition) == edition) continue;
      const auto config = hub_.config();
      for (const auto& [name, project] : config->projects) {
        const auto night = store.timeline.latest_night({.project = name});
        if (!night || stop.stop_requested()) continue;
        Call call{Values(), request, hub_, store, config, traffic};
        call.pipeline = store.pipelines.header(*night).value();
        answer(report, call);
      }
    } catch (const std::exception& error) {
      service::log(service::Level::warning, "report_failed", {{"error", error.what()}});
    }
  }
}

bool Router::is_slow(const Request& request) const {
  return std::ranges::any_of(all_routes(), [&](const Route& route) {
    return route.traits.is_slow && route.method == request.method && match(route.path, request.segments);
  });
}

Response Router::handle(const Request& request) {
  std::string actor;
  Response response;
  try {
    response = route(request, actor);
  } catch (const service::DiskFull& error) {
    response = problem(507, error.what(), "free some space, or lower min_free_gib");
  } catch (const std::exception& error) {
    service::log(service::Level::error, "request_failed", {{"target", request.target}, {"error", error.what()}});
    const bool is_outside = dynamic_cast<const std::runtime_error*>(&error) != nullptr;
    response = problem(hub_.is_disk_full ? 507
                       : is_outside      ? 503
                                         : 500,
                       actor.empty() ? "the service's log says what failed" : error.what());
  }
  ++traffic.by_hundred.at(response.status / 100);
  if (request.method != "GET" && response.status != 429) {
    service::log(service::Level::info, "request",
                 {{"method", logs::shortened(request.method, 10)},
                  {"target", logs::shortened(request.target, 200)},
                  {"status", response.status},
                  {"actor", actor},
                  {"address", request.address}});
  }
  return response;
}

// A right token is never refused: behind a proxy everyone has one address, and a stranger could lock them all out.
Response Router::count_failure(const Request& request, Response refusal) {
  const std::scoped_lock lock(mutex_);
  if (const Time now = platform::now();
      now > counted_since_ + std::chrono::minutes(1) || failures_.size() > kMostAddresses) {
    counted_since_ = now;
    failures_.clear();
  }
  const int over = ++failures_[request.address] - limits().failed_logins;
  if (over == 1) service::log(service::Level::warning, "too_many_failed_logins", {{"address", request.address}});
  return over <= 0
             ? std::move(refusal)
             : with_header(problem(429, "too many log-ins from this address have failed", "check the token or secret"),
                           "Retry-After", "60");
}

Response Router::route(const Request& request, std::string& actor) {
  const Route* route = nullptr;
  Names names;
  std::vector<std::string> methods;
  for (const Route& one : all_routes()) {
    auto matched = match(one.path, request.segments);
    if (matched) methods.emplace_back(one.method);
    if (matched && one.method == request.method) std::tie(route, names) = std::pair(&one, std::move(*matched));
  }
  if (methods.empty()) return problem(404, "there is no such route", "/api/v1/openapi.json lists them");
  if (route == nullptr)
    return with_header(problem(405, "this route does not take that method"), "Allow",
                       fmt::format("{}", fmt::join(methods, ", ")));

  const auto config = hub_.config();
  store::Store& store = store_of(hub_);
  const Credential credential = route->role ? credential_in(request, hub_.state()) : Credential();
  const auto token =
      credential.secret.empty() ? std::nullopt : service::token_of(store, credential.secret, platform::now());
  if (!token && !credential.secret.empty()) {
    Response refusal = unauthorized("this token is unknown, has expired or was revoked");
    // Only on this route does a Set-Cookie get the same path as the cookie that it removes.
    if (credential.is_cookie && route->path == std::string_view("/api/v1/session"))
      refusal = with_header(std::move(refusal), "Set-Cookie", cookie_of("", request, hub_.state(), *config));
    return count_failure(request, std::move(refusal));
  }
  if (token) actor = fmt::format("{} (token {})", token->name, token->id);
  if (const auto refusal = refusal_of(*route, request, credential, token, *config)) return *refusal;

  // A route that needs no token reads its own body, if it has one.
  auto values = route->role ? Values::read(request, route->parameters) : Values();
  if (!values) return problem(400, values.error());
  Call call{std::move(*values), request, hub_, store, config, traffic, token, actor};
  if (const auto found = look_up(names, call); !found) return problem(404, found.error());
  Response response = answer(*route, call);
  if (response.stream) response.stream = guarded(std::move(response.stream), hub_, credential.secret);
  return response.status == 401 ? count_failure(request, std::move(response)) : response;
}

Response Router::answer(const Route& route, Call& call) {
  const Request& request = call.request;
  if (request.method != "GET") {
    Response response = route.endpoint.answer(call);
    hub_.wake();
    if (call.actor.empty() || response.status >= 300) return response;
    try {
      call.store.tokens.record(
          {0, platform::now(), call.actor, request.address, request.method + " " + request.target, call.to_json()});
    } catch (const store::DatabaseError& error) {  // The change has been made, so the caller is told so.
      service::log(service::Level::error, "audit_failed",
                   {{"target", request.target}, {"actor", call.actor}, {"error", error.what()}});
    }
    return response;
  }
  if (!route.traits.is_cached) return route.endpoint.answer(call);
  const std::string key = cache_key(route, call);
  const std::int64_t edition = call.store.listings.edition();
  if (auto cached = cache_.find(key, edition)) return *cached;
  if (!request.is_deferred) return deferred();
  Response response = route.endpoint.answer(call);
  if (call.pipeline.ended() && response.status == 200) cache_.keep(key, edition, response);
  return response;
}

}  // namespace meshci::api
