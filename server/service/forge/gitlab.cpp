#include "server/service/forge/gitlab.h"

#include <fmt/core.h>

namespace meshci::service {
namespace {

constexpr int kDeveloper = 30;  // The least access level that may push.

// In the order of CommitState.
constexpr auto kGitlabStates = name_list("pending", "running", "success", "failed", "canceled");

}  // namespace

Pull Gitlab::pull(std::int64_t number) const {
  const FlatJson it = client().ask("reading the pull request", "GET",
                                   client().repository_url(fmt::format("/merge_requests/{}", number)));
  return checked({number,
                  it["state"] == "opened",
                  it["sha"],
                  it["source_branch"],
                  it["target_branch"],
                  {it["author.username"], it.number("author.id")}});
}

std::string Gitlab::ref_of(const Pull& pull) const { return fmt::format("refs/merge-requests/{}/head", pull.number); }

void Gitlab::set_status(const std::string& name, const CommitStatus& status) const {
  FlatJson body = {{"state", std::string(kGitlabStates.at(static_cast<std::size_t>(status.state)))},
                   {"name", name},
                   {"description", description_of(status)},
                   {"ref", status.branch}};
  if (!status.url.empty()) body.set("target_url", status.url);
  const WebReply reply = client().send("POST", client().repository_url("/statuses/" + status.commit), body.to_json());
  const bool is_so_already = reply.status == 400 && reply.body.find("Cannot transition status") != std::string::npos;
  if (!is_so_already) answer_in(reply, "setting a commit's status");
}

bool Gitlab::may_push(const User& user) const {
  const WebReply reply = client().send("GET", client().repository_url(fmt::format("/members/all/{}", user.id)));
  if (reply.status == 404) return false;
  const FlatJson it = answer_in(reply, "asking who may push");
  return it.number("access_level") >= kDeveloper && it["state"] == "active";
}

void Gitlab::list_comments(std::int64_t number, const std::function<bool(const Comment&)>& take) const {
  client().list("listing comments", client().repository_url(fmt::format("/merge_requests/{}/notes", number)),
                [&](const FlatJson& it) {
                  return take({it.number("id"), {it["author.username"], it.number("author.id")}, it["body"]});
                });
}

void Gitlab::write_comment(std::int64_t number, std::optional<std::int64_t> id, const std::string& text) const {
  const std::string notes = client().repository_url(fmt::format("/merge_requests/{}/notes", number));
  client().ask("writing the comment", id ? "PUT" : "POST", id ? fmt::format("{}/{}", notes, *id) : notes,
               FlatJson{{"body", text}}.to_json());
}

}  // namespace meshci::service
