#include "server/service/forge/client.h"

#include <algorithm>

#include "common/core/text.h"
#include "common/platform/clock.h"
#include "server/service/task_error.h"

namespace meshci::service {
namespace {

constexpr int kMostPages = 100;

}  // namespace

std::string ForgeClient::repository_url(const std::string& path) const {
  return api_url(settings_.provider == Provider::github ? "/repos/" + settings_.repository + path
                                                        : "/projects/" + url_encoded(settings_.repository) + path);
}

WebReply ForgeClient::send(const std::string& method, const std::string& url, const std::string& body) const {
  const std::scoped_lock turn(turns_.mutex);
  if (platform::now() < turns_.quiet_until)
    throw TaskError("waiting for the provider's rate limit", turns_.quiet_until);
  WebRequest request{method, url, {"Authorization: Bearer " + settings_.token}, body};
  if (settings_.provider == Provider::github)
    request.headers.insert(request.headers.end(),
                           {"Accept: application/vnd.github+json", "X-GitHub-Api-Version: 2022-11-28"});
  request.gives_up = &gives_up_;
  WebReply reply = call(request);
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
  const FlatJson user = ask("asking whose token it is", "GET", api_url("/user"));
  return user[settings_.provider == Provider::github ? "login" : "username"];
}

FlatJson answer_in(const WebReply& reply, const std::string& what) {
  if (!reply.ok()) throw_for(what, reply, platform::now());
  const auto record = FlatJson::parse(reply.body);
  if (!record) throw EnvironmentError(what + ": the answer is not JSON");
  return *record;
}

bool is_same_name(const std::string& one, const std::string& other) { return lower_case(one) == lower_case(other); }

}  // namespace meshci::service
