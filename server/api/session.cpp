#include <strings.h>

#include <fmt/core.h>

#include "server/api/router.h"
#include "server/service/digest.h"

namespace meshci::api {
namespace {

constexpr std::chrono::seconds kSessionTime = std::chrono::days(30);

// Cookies know nothing of ports, so two services on one host need two names.
std::string cookie_name(const store::StateDir& state) {
  return "meshci_" + service::sha256(state.path.string()).substr(0, 8);
}

}  // namespace

Credential credential_in(const Request& request, const store::StateDir& state) {
  if (const std::string header = request.header("authorization"); !header.empty())
    return {::strncasecmp(header.c_str(), "Bearer ", 7) == 0 ? header.substr(7) : header};
  if (const std::string site = request.header("sec-fetch-site"); site == "cross-site" || site == "same-site") return {};
  const std::string cookies = "; " + request.header("cookie");
  const std::string start = "; " + cookie_name(state) + "=";
  const std::size_t found = cookies.find(start);
  if (found == std::string::npos) return {};
  const std::string rest = cookies.substr(found + start.size());
  return {rest.substr(0, rest.find(';')), true};
}

std::string cookie_of(const std::string& secret, const Request& request, const store::StateDir& state,
                      const service::Config& config) {
  const std::string origin = request.header("origin");
  const bool is_secure = (origin.empty() ? config.url : origin).starts_with("https:");
  // With no Path it goes only to the folder of the route that set it, which is the API's, behind any proxy's prefix.
  return fmt::format("{}={}; Max-Age={}; HttpOnly; SameSite=Strict{}", cookie_name(state), secret,
                     secret.empty() ? 0 : kSessionTime.count(), is_secure ? "; Secure" : "");
}

}  // namespace meshci::api
