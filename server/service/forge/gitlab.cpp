#include "server/service/forge/gitlab.h"

#include <algorithm>

#include <fmt/core.h>

namespace meshci::service {
namespace {

constexpr int kDeveloper = 30;  // The least access level that may push.

User author_in(const FlatJson& document) { return {document["author.username"], document.number("author.id")}; }

}  // namespace

std::optional<Pull> Gitlab::pull(std::int64_t number) const {
  const auto found = read_pull("/merge_requests", number);
  if (!found) return std::nullopt;
  const FlatJson& it = *found;
  // An external pipeline is one that GitLab has made to hold our status.
  return checked({.number = number,
                  .is_open = it["state"] == "opened" || it["state"] == "locked",
                  .is_draft = it["draft"] == "true",
                  .head = it["sha"],
                  .branch = it["source_branch"],
                  .base = it["target_branch"],
                  .author = author_in(it),
                  .source = it["source_project_id"],
                  .provider_pipeline = it["head_pipeline.source"] == "external" ? 0 : it.number("head_pipeline.id")});
}

// A new pipeline of GitLab's own lacks our status, and the list of requests does not show one.
std::vector<ListedPull> Gitlab::open_pulls() const {
  const std::vector<FlatJson> newest =
      items_if_allowed("listing pipelines", client().repository_url("/pipelines?per_page=100"));
  std::vector<ListedPull> all;
  const std::string url = client().repository_url("/merge_requests?state=opened");
  client().list("listing merge requests", url, [&](const FlatJson& it) {
    const std::string head = it["sha"];
    const std::string refs = fmt::format("refs/merge-requests/{}/", it.number("iid"));
    const auto own = std::ranges::find_if(
        newest, [&](const FlatJson& pipeline) { return pipeline["sha"] == head || pipeline["ref"].starts_with(refs); });
    all.push_back(
        {it.number("iid"), time_in(it, "updated_at"), own == newest.end() ? head : head + " " + (*own)["id"]});
    return true;
  });
  return all;
}

// Only the paid tiers have trains. An entry has no commit until it has a pipeline.
std::vector<QueueEntry> Gitlab::queue() const {
  const std::string url = client().repository_url("/merge_trains?scope=active&sort=asc&per_page=100");
  std::vector<QueueEntry> all;
  for (const FlatJson& it : items_if_allowed("listing merge trains", url)) {
    const std::int64_t number = it.number("merge_request.iid");
    if (is_full_hash(it["pipeline.sha"]))
      all.push_back(
          {number, it["pipeline.sha"], fmt::format("refs/merge-requests/{}/train", number), it["target_branch"]});
  }
  return all;
}

std::string Gitlab::ref_of(const Pull& pull) const { return fmt::format("refs/merge-requests/{}/head", pull.number); }

User Gitlab::pusher_of(const Pull& pull) const {
  if (pull.source.empty()) return {};
  const std::string url = client().api_url(fmt::format("/projects/{}/events?action=pushed&per_page=100", pull.source));
  for (const FlatJson& it : items_if_allowed("asking who pushed", url)) {
    if (it["push_data.ref_type"] == "branch" && it["push_data.ref"] == pull.branch)
      return it["push_data.commit_to"] == pull.head ? author_in(it) : User{};
  }
  return {};
}

std::int64_t Gitlab::id_of(const std::string& name) const {
  const std::string url = client().api_url("/users?username=" + url_encoded(name));
  return client().ask("looking up a trusted user", "GET", url).number("0.id");
}

bool Gitlab::may_push(const User& user) const {
  const WebReply reply = client().send("GET", client().repository_url(fmt::format("/members/all/{}", user.id)));
  if (reply.status == 404) return false;
  const FlatJson it = answer_in(reply, "asking who may push");
  return it.number("access_level") >= kDeveloper && it["state"] == "active" && it["membership_state"] != "awaiting";
}

// GitLab writes notes of its own, such as "added 1 commit", in the name of whoever acted.
void Gitlab::list_comments(std::int64_t number, const std::function<bool(const Comment&)>& take) const {
  const std::string url = client().repository_url(fmt::format("/merge_requests/{}/notes?sort=asc", number));
  client().list("listing comments", url, [&](const FlatJson& it) {
    return it["system"] == "true" ||
           take({it.number("id"), author_in(it), it["body"], time_in(it, "created_at"), time_in(it, "updated_at")});
  });
}

void Gitlab::write_comment(std::int64_t number, std::optional<std::int64_t> id, const std::string& text) const {
  const std::string notes = client().repository_url(fmt::format("/merge_requests/{}/notes", number));
  client().ask("writing the comment", id ? "PUT" : "POST", id ? fmt::format("{}/{}", notes, *id) : notes,
               FlatJson{{"body", text}}.to_json());
}

}  // namespace meshci::service
