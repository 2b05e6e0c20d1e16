#include "server/service/forge/github.h"

#include <fmt/core.h>
#include <re2/re2.h>

namespace meshci::service {
namespace {

User github_user(const FlatJson& document, const std::string& path) {
  return {document[path + ".login"], document.number(path + ".id")};
}

}  // namespace

std::optional<Pull> Github::pull(std::int64_t number) const {
  const auto found = read_pull("/pulls", number);
  if (!found) return std::nullopt;
  const FlatJson& it = *found;
  return checked({.number = number,
                  .is_open = it["state"] == "open",
                  .is_draft = it["draft"] == "true",
                  .head = it["head.sha"],
                  .branch = it["head.ref"],
                  .base = it["base.ref"],
                  .author = github_user(it, "user"),
                  .source = it["head.repo.full_name"]});
}

std::vector<ListedPull> Github::open_pulls() const {
  std::vector<ListedPull> all;
  client().list("listing pull requests", client().repository_url("/pulls?state=open"), [&](const FlatJson& it) {
    all.push_back({it.number("number"), time_in(it, "updated_at"), it["head.sha"]});
    return true;
  });
  return all;
}

// Only GraphQL lists a queue itself, but each entry that waits for its checks has a branch.
std::vector<QueueEntry> Github::queue() const {
  const FlatJson refs = client().ask("listing the merge queue's branches", "GET",
                                     client().repository_url("/git/matching-refs/heads/gh-readonly-queue"));
  std::vector<QueueEntry> all;
  for (const FlatJson& it : refs.items()) {
    if (auto entry = github_queue_entry(it["ref"], it["object.sha"])) all.push_back(std::move(*entry));
  }
  return all;
}

// A queue's branches are pushed by a bot. A branch whose pusher GitHub does not name may be anyone's.
bool Github::is_imitation(const QueueEntry& entry) const {
  const std::string url = client().repository_url("/activity?per_page=1&ref=" + url_encoded(entry.ref));
  return client().ask("asking who made a queue's branch", "GET", url)["0.actor.type"] != "Bot";
}

std::string Github::ref_of(const Pull& pull) const { return fmt::format("refs/pull/{}/head", pull.number); }

User Github::pusher_of(const Pull& pull) const {
  if (pull.source.empty()) return {};
  const std::string path =
      fmt::format("/repos/{}/activity?ref={}&per_page=1", pull.source, url_encoded("refs/heads/" + pull.branch));
  const std::vector<FlatJson> latest = items_if_allowed("asking who pushed", client().api_url(path));
  return !latest.empty() && latest.front()["after"] == pull.head ? github_user(latest.front(), "actor") : User{};
}

std::int64_t Github::id_of(const std::string& name) const {
  const WebReply reply = client().send("GET", client().api_url("/users/" + url_encoded(name)));
  return reply.status == 404 ? 0 : answer_in(reply, "looking up a trusted user").number("id");
}

bool Github::may_push(const User& user) const {
  const WebReply reply =
      client().send("GET", client().repository_url("/collaborators/" + url_encoded(user.name) + "/permission"));
  if (reply.status == 404) return false;
  const FlatJson it = answer_in(reply, "asking who may push");
  // The name may have passed to someone else since the event.
  return (it["permission"] == "admin" || it["permission"] == "write") && it.number("user.id") == user.id;
}

void Github::list_comments(std::int64_t number, const std::function<bool(const Comment&)>& take) const {
  const std::string url = client().repository_url(fmt::format("/issues/{}/comments", number));
  client().list("listing comments", url, [&](const FlatJson& it) {
    return take(
        {it.number("id"), github_user(it, "user"), it["body"], time_in(it, "created_at"), time_in(it, "updated_at")});
  });
}

void Github::write_comment(std::int64_t number, std::optional<std::int64_t> id, const std::string& text) const {
  const std::string path = id ? fmt::format("/issues/comments/{}", *id) : fmt::format("/issues/{}/comments", number);
  client().ask("writing the comment", id ? "PATCH" : "POST", client().repository_url(path),
               FlatJson{{"body", text}}.to_json());
}

std::optional<QueueEntry> github_queue_entry(const std::string& ref, const std::string& commit) {
  QueueEntry entry{.commit = commit, .ref = ref};
  const bool is_entry =
      RE2::FullMatch(ref, R"(refs/heads/gh-readonly-queue/(.+)/pr-(\d+)-[0-9a-f]+)", &entry.base, &entry.number);
  return is_entry && is_full_hash(commit) ? std::optional(entry) : std::nullopt;
}

}  // namespace meshci::service
