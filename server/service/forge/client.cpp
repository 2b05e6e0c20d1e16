#include "server/service/forge/client.h"

#include <algorithm>

#include <re2/re2.h>

#include "common/core/text.h"
#include "common/platform/clock.h"
#include "server/service/forge/github_app.h"
#include "server/service/log.h"
#include "server/service/task_error.h"

namespace meshci::service {
namespace {

constexpr int kMostPages = 100;

}  // namespace

std::string ForgeClient::repository_url(const std::string& path) const {
  return api_url(settings_.provider == Provider::github ? "/repos/" + settings_.repository + path
                                                        : "/projects/" + url_encoded(settings_.repository) + path);
}

WebReply ForgeClient::send_with_token(const std::string& method, const std::string& url,
                                      const std::string& body) const {
  const auto send_once = [&](const std::string& token) {
    WebRequest request = request_to(settings_, token, method, url, body);
    request.gives_up = &gives_up_;
    return call(request);
  };
  const std::string token = token_of(settings_);
  WebReply reply = send_once(token);
  // An App's token can end early: it may be revoked, or this machine's clock may be wrong.
  if (reply.status == 401 && settings_.app) {
    settings_.app->forget(token);
    reply = send_once(token_of(settings_));
  }
  notice_rename(url, reply);
  return reply;
}

// Both providers redirect a repository's old name to its id. That lasts until someone takes the name.
void ForgeClient::notice_rename(const std::string& url, const WebReply& reply) const {
  const std::string path = url.substr(0, url.find('?'));
  if (reply.moved_to.empty() || !(path + "/").starts_with(repository_url("/"))) return;
  const std::string rest = RE2::QuoteMeta(path.substr(repository_url("").size()));
  std::int64_t id = 0;
  if (!RE2::PartialMatch(reply.moved_to, R"(/(?:repositories|projects)/(\d+))" + rest + R"((?:\?|$))", &id)) return;
  settings_.seen->repository_id = id;
  if (!settings_.seen->is_renamed.exchange(true))
    log(Level::warning, "repository_renamed", {{"repository", settings_.repository}, {"fix", "write its new name"}});
}

WebReply ForgeClient::send(const std::string& method, const std::string& url, const std::string& body) const {
  const std::scoped_lock turn(turns_.mutex);
  if (platform::now() < turns_.quiet_until)
    throw TaskError("waiting for the provider's rate limit", turns_.quiet_until);
  WebReply reply = send_with_token(method, url, body);
  // GitLab redirects only a GET. Other calls must name a project that has moved by its id.
  std::string project;
  std::string rest;
  if (reply.status == 405 && settings_.provider == Provider::gitlab &&
      RE2::FullMatch(url, "(" + RE2::QuoteMeta(api_url("/projects/")) + "[^/]+)(/.*)", &project, &rest)) {
    if (const WebReply moved = send_with_token("GET", project, ""); moved.ok() && !moved.moved_to.empty())
      reply = send_with_token(method, moved.moved_to + rest, body);
  }
  turns_.quiet_until = rate_limited_until(reply, platform::now()).value_or(Time{});
  return reply;
}

FlatJson ForgeClient::ask(const std::string& what, const std::string& method, const std::string& url,
                          const std::string& body) const {
  return answer_in(send(method, url, body), what);
}

void ForgeClient::list(const std::string& what, const std::string& url,
                       const std::function<bool(const FlatJson&)>& take) const {
  std::string next = url + (url.find('?') == std::string::npos ? "?" : "&") + "per_page=100";
  for (int pages = 0; !next.empty(); ++pages) {
    if (pages == kMostPages || !next.starts_with(api_url("/")))
      throw TaskError(what + ": the list leads elsewhere, or has no end");
    const WebReply reply = send("GET", next);
    if (!std::ranges::all_of(answer_in(reply, what).items(), take)) return;
    next = reply.next_page();
  }
}

std::string ForgeClient::account() const {
  if (!settings_.account.empty()) return settings_.account;
  if (settings_.app) return settings_.app->installation(settings_).account;
  const FlatJson user = ask("asking whose token it is", "GET", api_url("/user"));
  return user[settings_.provider == Provider::github ? "login" : "username"];
}

std::string token_of(const ForgeSettings& settings) {
  return settings.app ? settings.app->installation(settings).token : settings.token;
}

WebRequest request_to(const ForgeSettings& settings, const std::string& token, const std::string& method,
                      const std::string& url, const std::string& body) {
  WebRequest request{.method = method,
                     .url = url,
                     .headers = {"Authorization: Bearer " + token},
                     .body = body,
                     .ca_file = settings.ca_file,
                     .follows_redirects = true};
  if (settings.provider == Provider::github)
    request.headers.insert(request.headers.end(),
                           {"Accept: application/vnd.github+json", "X-GitHub-Api-Version: 2022-11-28"});
  return request;
}

FlatJson answer_in(const WebReply& reply, const std::string& what) {
  // That is also how a provider says that access is missing, which may be granted.
  if (reply.status == 404) throw EnvironmentError(what + ": 404. It does not exist, or the token may not see it");
  if (!reply.ok()) throw_for(what, reply, platform::now());
  const auto record = FlatJson::parse(reply.body);
  if (!record) throw EnvironmentError(what + ": the answer is not JSON");
  return *record;
}

bool is_same_name(const std::string& one, const std::string& other) { return lower_case(one) == lower_case(other); }

}  // namespace meshci::service
