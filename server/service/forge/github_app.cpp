#include "server/service/forge/github_app.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "common/core/json.h"
#include "common/core/text.h"
#include "common/platform/clock.h"
#include "server/service/digest.h"
#include "server/service/forge/forge.h"

namespace meshci::service {
namespace {

// A token must outlast the longest fetch.
constexpr std::chrono::minutes kLeastTokenLife{30};
// GitHub takes a JWT that lasts ten minutes at most by its own clock, which may be ahead or behind.
constexpr std::chrono::minutes kClockError{1};
constexpr std::chrono::minutes kJwtLife{9};

std::string base64url(std::string_view bytes) {
  return replace_all(replace_all(replace_all(base64(bytes), "=", ""), "+", "-"), "/", "_");
}

}  // namespace

std::string GithubApp::signed_jwt(Time now) const {
  const auto seconds = [](Time time) { return floor<std::chrono::seconds>(time).time_since_epoch().count(); };
  const auto number = parse_number<std::int64_t>(id_);
  const Json claims = {{"iat", seconds(now - kClockError)},
                       {"exp", seconds(now + kJwtLife)},
                       {"iss", number ? Json(*number) : Json(id_)}};
  const std::string text = base64url(R"({"alg":"RS256","typ":"JWT"})") + "." + base64url(to_text(claims));
  return text + "." + base64url(rsa_signature(key_, text).value());
}

// The installation is looked up each time, since installing the App again gives it another id.
Installation GithubApp::ask_github(const ForgeSettings& settings) const {
  const std::string jwt = signed_jwt(platform::now());
  const WebReply reply = call(
      request_to(settings, jwt, "GET", fmt::format("{}/repos/{}/installation", settings.api, settings.repository)));
  if (reply.status == 404)
    throw EnvironmentError(fmt::format("App {} is not installed on {}", id_, settings.repository));
  const FlatJson found = answer_in(reply, fmt::format("logging in as App {}", id_));
  const std::string url = fmt::format("{}/app/installations/{}/access_tokens", settings.api, found.number("id"));
  const FlatJson grant = answer_in(call(request_to(settings, jwt, "POST", url, "{}")), "asking for the App's token");
  if (grant["token"].empty()) throw EnvironmentError("GitHub's answer has no token for the App");
  Installation installation{found.number("app_id"), found["app_slug"] + "[bot]", grant["token"],
                            time_in(grant, "expires_at")};
  for (const std::string name : {"checks", "contents", "issues", "pull_requests"})
    installation.permissions[name] = grant["permissions." + name];
  return installation;
}

Installation GithubApp::installation(const ForgeSettings& settings) {
  const std::scoped_lock lock(mutex_);
  if (!last_ || last_->expires_at < platform::now() + kLeastTokenLife) last_ = ask_github(settings);
  return *last_;
}

void GithubApp::forget(const std::string& token) {
  const std::scoped_lock lock(mutex_);
  if (last_ && last_->token == token) last_.reset();
}

}  // namespace meshci::service
