#include "server/service/forge/hook.h"

#include <re2/re2.h>

#include "server/service/digest.h"

namespace meshci::service {
namespace {

// A command counts only at a comment's very start, so that neither a quotation nor our own comment approves anything.
// It needs a full hash, since an author can make a second commit that begins like the one that was reviewed.
PullEvent command_in(const std::string& comment, std::int64_t number) {
  std::string verb;
  std::string commit;
  RE2::PartialMatch(comment, R"(^\s*/ok to (test|excuse)[ \t]+([0-9a-f]{40}|[0-9a-f]{64})(?:\s|$))", &verb, &commit);
  return {verb == "test" ? PullEventKind::approval : PullEventKind::agreement, number, commit};
}

std::optional<PullEvent> change_of(bool is_push, bool is_renewed, bool is_closed, std::int64_t number,
                                   std::string commit) {
  if (!is_push && !is_renewed && !is_closed) return std::nullopt;
  using enum PullEventKind;
  return PullEvent{is_push ? push : is_renewed ? renewal : closing, number, std::move(commit)};
}

std::optional<PullEvent> github_event(const std::string& event, const FlatJson& body) {
  const std::string action = body["action"];
  if (event == "issue_comment" && action == "created" && !body["issue.pull_request.url"].empty())
    return command_in(body["comment.body"], body.number("issue.number"));
  if (event != "pull_request") return {};
  const bool is_renewed = action == "reopened" || (action == "edited" && !body["changes.base.ref.from"].empty());
  return change_of(action == "opened" || action == "synchronize", is_renewed, action == "closed", body.number("number"),
                   body["pull_request.head.sha"]);
}

std::optional<PullEvent> gitlab_event(const std::string& event, const FlatJson& body) {
  const std::string action = body["object_attributes.action"];
  // Older versions name no action, and send only new notes.
  if (event == "Note Hook" && body["object_attributes.noteable_type"] == "MergeRequest" &&
      (action == "create" || action.empty()))
    return command_in(body["object_attributes.note"], body.number("merge_request.iid"));
  if (event != "Merge Request Hook") return {};
  // Whoever only changes a label vouches for no commit.
  const bool is_push = action == "open" || (action == "update" && !body["object_attributes.oldrev"].empty());
  const bool is_renewed = action == "reopen" || (action == "update" && !body["changes.target_branch.current"].empty());
  return change_of(is_push, is_renewed, action == "close" || action == "merge", body.number("object_attributes.iid"),
                   body["object_attributes.last_commit.id"]);
}

// One hook may serve a whole organisation. After a rename, the repository is known by the id that it had before.
bool is_about_our_repository(const ForgeSettings& forge, const FlatJson& body) {
  const bool is_github = forge.provider == Provider::github;
  const std::int64_t id = body.number(is_github ? "repository.id" : "project.id");
  if (!is_same_name(body[is_github ? "repository.full_name" : "project.path_with_namespace"], forge.repository))
    return id != 0 && id == forge.seen->repository_id;
  forge.seen->repository_id = id;
  return true;
}

}  // namespace

bool is_authentic(const ForgeSettings& forge, const Headers& header, std::string_view body) {
  return forge.provider == Provider::github
             ? is_same_secret(header("x-hub-signature-256"), "sha256=" + hmac_sha256(forge.webhook_secret, body))
             : is_same_secret(header("x-gitlab-token"), forge.webhook_secret);
}

std::string delivery_of(const ForgeSettings& forge, const Headers& header) {
  return header(forge.provider == Provider::github ? "x-github-delivery" : "idempotency-key");
}

std::optional<PullEvent> pull_event_in(const ForgeSettings& forge, const Headers& header, const FlatJson& body) {
  const bool is_github = forge.provider == Provider::github;
  auto event = is_github ? github_event(header("x-github-event"), body) : gitlab_event(header("x-gitlab-event"), body);
  if (!is_about_our_repository(forge, body) || !event || event->number <= 0 || !is_full_hash(event->commit))
    return std::nullopt;
  event->actor = {body[is_github ? "sender.login" : "user.username"], body.number(is_github ? "sender.id" : "user.id")};
  return event;
}

}  // namespace meshci::service
