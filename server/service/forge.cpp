#include "server/service/forge.h"

#include <strings.h>

#include <algorithm>

#include <fmt/core.h>

#include "common/logs/text.h"
#include "common/platform/clock.h"
#include "server/service/hook.h"
#include "server/service/task_error.h"

namespace meshci::service {
namespace {

constexpr const char* kMarker = "<!-- meshci -->";
constexpr std::size_t kDescriptionBytes = 137;  // GitHub takes 140, and shortening adds three.
constexpr int kDeveloper = 30;                  // The least of GitLab's access levels that may push.
constexpr int kMostPages = 100;

// In the order of CommitState.
constexpr auto kGithubStates = name_list("pending", "pending", "success", "failure", "error");
constexpr auto kGitlabStates = name_list("pending", "running", "success", "failed", "canceled");

bool is_same_name(const std::string& one, const std::string& other) {
  return ::strcasecmp(one.c_str(), other.c_str()) == 0;
}

}  // namespace

std::string Forge::url_of(const std::string& path) const {
  return settings_.api +
         (is_github() ? "/repos/" + settings_.repository : "/projects/" + url_encoded(settings_.repository)) + path;
}

WebReply Forge::send(const std::string& method, const std::string& url, const std::string& body) const {
  const std::scoped_lock turn(turns_.mutex);
  if (platform::now() < turns_.quiet_until)
    throw TaskError("waiting for the provider's rate limit", turns_.quiet_until);
  WebRequest request{method, url, {"Authorization: Bearer " + settings_.token}, body};
  if (is_github())
    request.headers.insert(request.headers.end(),
                           {"Accept: application/vnd.github+json", "X-GitHub-Api-Version: 2022-11-28"});
  request.gives_up = &gives_up_;
  WebReply reply = call(request);
  turns_.quiet_until = rate_limited_until(reply, platform::now()).value_or(Time{});
  return reply;
}

FlatJson Forge::answer_in(const WebReply& reply, const std::string& what) {
  if (!reply.ok()) throw_for(what, reply, platform::now());
  const auto record = FlatJson::parse(reply.body);
  if (!record) throw EnvironmentError(what + ": the answer is not JSON");
  return *record;
}

Pull Forge::pull(std::int64_t number) const {
  const FlatJson it =
      answer_in(send("GET", url_of(fmt::format("/{}/{}", is_github() ? "pulls" : "merge_requests", number))),
                "reading the pull request");
  Pull found = is_github() ? Pull{number,         it["state"] == "open", it["head.sha"],
                                  it["head.ref"], it["base.ref"],        {it["user.login"], it.number("user.id")}}
                           : Pull{number,
                                  it["state"] == "opened",
                                  it["sha"],
                                  it["source_branch"],
                                  it["target_branch"],
                                  {it["author.username"], it.number("author.id")}};
  if (!is_full_hash(found.head) || found.base.empty())
    throw EnvironmentError("the pull request names no commit or base");
  return found;
}

std::string Forge::ref_of(const Pull& pull) const {
  return fmt::format("refs/{}/{}/head", is_github() ? "pull" : "merge-requests", pull.number);
}

bool Forge::trusts(const User& user) const {
  if (user.name.empty()) return false;
  if (std::ranges::any_of(settings_.trusted, [&](const std::string& name) { return is_same_name(name, user.name); }))
    return true;
  if (!settings_.trusts_writers) return false;
  const WebReply reply = send("GET", url_of(is_github() ? "/collaborators/" + url_encoded(user.name) + "/permission"
                                                        : fmt::format("/members/all/{}", user.id)));
  if (reply.status == 404) return false;
  const FlatJson it = answer_in(reply, "asking who may push");
  return it["permission"] == "admin" || it["permission"] == "write" ||
         (it.number("access_level") >= kDeveloper && it["state"] == "active");
}

void Forge::set_status(const std::string& name, const CommitStatus& status) const {
  const auto index = static_cast<std::size_t>(status.state);
  FlatJson body = {{"state", std::string((is_github() ? kGithubStates : kGitlabStates).at(index))},
                   {is_github() ? "context" : "name", name},
                   {"description", logs::shortened(status.description, kDescriptionBytes)}};
  if (!status.url.empty()) body.set("target_url", status.url);
  // Without it GitLab refuses a commit that is on none of the project's branches.
  if (!is_github()) body.set("ref", status.branch);
  const WebReply reply = send("POST", url_of("/statuses/" + status.commit), body.to_json());
  const bool is_so_already = reply.status == 400 && reply.body.find("Cannot transition status") != std::string::npos;
  if (!is_so_already) answer_in(reply, "setting a commit's status");
}

// Anyone can write the marker, so the author counts too.
std::optional<std::int64_t> Forge::own_comment(const std::string& comments) const {
  std::string account = settings_.account;
  if (account.empty())
    account =
        answer_in(send("GET", settings_.api + "/user"), "asking whose token it is")[is_github() ? "login" : "username"];
  std::string url = comments + "?per_page=100";
  for (int pages = 0; !url.empty(); ++pages) {
    if (pages == kMostPages || !url.starts_with(settings_.api + "/"))
      throw TaskError("the list of comments leads elsewhere, or has no end");
    const WebReply reply = send("GET", url);
    const FlatJson page = answer_in(reply, "listing comments");
    for (int index = 0; const std::int64_t id = page.number(fmt::format("{}.id", index)); ++index) {
      if (page[fmt::format("{}.body", index)].starts_with(kMarker) &&
          is_same_name(page[fmt::format("{}.{}", index, is_github() ? "user.login" : "author.username")], account))
        return id;
    }
    url = reply.next_page();
  }
  return std::nullopt;
}

void Forge::set_comment(std::int64_t number, const std::string& markdown) const {
  const std::string comments = url_of(is_github() ? fmt::format("/issues/{}/comments", number)
                                                  : fmt::format("/merge_requests/{}/notes", number));
  const std::string body = FlatJson{{"body", fmt::format("{}\n{}", kMarker, markdown)}}.to_json();
  const auto id = own_comment(comments);
  answer_in(!id           ? send("POST", comments, body)
            : is_github() ? send("PATCH", url_of(fmt::format("/issues/comments/{}", *id)), body)
                          : send("PUT", fmt::format("{}/{}", comments, *id), body),
            "writing the comment");
}

}  // namespace meshci::service
