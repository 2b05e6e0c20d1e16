#pragma once

// How a request shows its token: in a header, or in the cookie that keeps it for the dashboard.

#include "server/api/http.h"
#include "store/sql/state_dir.h"

namespace meshci::api {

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
