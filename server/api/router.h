#pragma once

#include <list>
#include <mutex>
#include <thread>

#include "server/api/http.h"
#include "server/api/route.h"
#include "store/sql/state_dir.h"

namespace meshci::api {

// response_cache.cpp
// Keeps the most recently used responses, and drops them all when the store's edition changes.
class ResponseCache {
 public:
  std::optional<Response> find(const std::string& key, std::int64_t edition);
  void keep(const std::string& key, std::int64_t edition, const Response& response);

 private:
  std::mutex mutex_;
  std::int64_t edition_ = 0;
  std::size_t bytes_ = 0;
  std::list<std::pair<std::string, Response>> responses_;  // The most recently used is first.
};

// Finds a request's route, checks who asks and what for, and keeps the audit log.
class Router final : public Handler {
 public:
  explicit Router(service::Hub& hub);

  Traffic traffic;

  service::Limits limits() const override { return hub_.config()->limits; }
  bool is_slow(const Request& request) const override;
  Response handle(const Request& request) override;

 private:
  Response route(const Request& request, std::string& actor);
  Response answer(const Route& route, Call& call);
  void keep_reports_ready(const std::stop_token& stop);
  Response count_failure(const Request& request, Response refusal);

  service::Hub& hub_;
  ResponseCache cache_;

  std::mutex mutex_;  // For what follows.
  Time counted_since_;
  std::map<std::string, int> failures_;  // By address.

  std::jthread preparer_;  // Last, so that it ends before what it uses.
};

// session.cpp: How a request shows its token: in a header, or in the cookie that keeps it for the dashboard.

struct Credential {
  std::string secret;  // Empty if it has none.
  bool is_cookie = false;
};

// A cookie counts only if the browser says, or does not deny, that this site's own page sent it.
Credential credential_in(const Request& request, const store::StateDir& state);

// Another site can have a browser send a cookie, but cannot have it add a header.
constexpr const char* kDashboardHeader = "meshci-dashboard";

// The value of Set-Cookie. An empty secret ends the session.
std::string cookie_of(const std::string& secret, const Request& request, const store::StateDir& state,
                      const service::Config& config);

}  // namespace meshci::api
