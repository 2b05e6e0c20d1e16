#include "server/service/forge/hook.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include "common/core/text.h"
#include "server/service/digest.h"
#include "server/service/forge/github.h"

namespace meshci::service {
namespace {

std::optional<PullEvent> change_of(bool is_push, bool is_renewed, bool is_closed, std::int64_t number,
                                   std::string commit) {
  if ((!is_push && !is_renewed && !is_closed) || !is_full_hash(commit)) return std::nullopt;
  using enum PullEventKind;
  return PullEvent{is_push ? push : is_renewed ? renewal : closing, number, std::move(commit)};
}

std::optional<PullEvent> merge_group_event(const FlatJson& body) {
  const auto entry = github_queue_entry(body["merge_group.head_ref"], body["merge_group.head_sha"]);
  if (!entry) return std::nullopt;
  return PullEvent{PullEventKind::queue, entry->number, body["action"] == "checks_requested" ? entry->commit : ""};
}

std::optional<PullEvent> github_event(const std::string& event, const FlatJson& body, const GateSettings& gate) {
  const std::string action = body["action"];
  if (event == "issue_comment" && action == "created" && !body["issue.pull_request.url"].empty())
    return command_in({.id = body.number("comment.id"), .text = body["comment.body"]}, body.number("issue.number"),
                      gate);
  if (event == "merge_group") return merge_group_event(body);
  if ((event == "check_run" || event == "check_suite") && action == "rerequested")
    return PullEvent{.kind = PullEventKind::rerun, .commit = body[event + ".head_sha"]};
  if (event != "pull_request") return {};
  // Whoever says that a draft is ready vouches for no commit.
  if (action == "ready_for_review") return PullEvent{PullEventKind::look, body.number("number")};
  const bool is_renewed = action == "reopened" || (action == "edited" && !body["changes.base.ref.from"].empty());
  return change_of(action == "opened" || action == "synchronize", is_renewed, action == "closed", body.number("number"),
                   body["pull_request.head.sha"]);
}

std::optional<PullEvent> gitlab_event(const std::string& event, const FlatJson& body, const GateSettings& gate) {
  const std::string action = body["object_attributes.action"];
  // Older versions name no action, and send only new notes.
  if (event == "Note Hook" && body["object_attributes.noteable_type"] == "MergeRequest" &&
      (action == "create" || action.empty())) {
    return command_in({.id = body.number("object_attributes.id"), .text = body["object_attributes.note"]},
                      body.number("merge_request.iid"), gate);
  }
  // The payload does not say whether the pipeline is a train's.
  if (event == "Pipeline Hook") return PullEvent{PullEventKind::queue, body.number("merge_request.iid")};
  if (event != "Merge Request Hook") return {};
  const std::int64_t number = body.number("object_attributes.iid");
  // Whoever only changes a label vouches for no commit.
  const bool is_push = action == "open" || (action == "update" && !body["object_attributes.oldrev"].empty());
  const bool is_renewed = action == "reopen" || (action == "update" && !body["changes.target_branch.current"].empty());
  const auto change = change_of(is_push, is_renewed, action == "close" || action == "merge", number,
                                body["object_attributes.last_commit.id"]);
  return !change && body["changes.draft.current"] == "false" ? PullEvent{PullEventKind::look, number} : change;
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

// A command counts only at a comment's very start, so that neither a quotation nor our own comment approves anything.
std::optional<PullEvent> command_in(const Comment& comment, std::int64_t number, const GateSettings& gate) {
  const std::string pattern = fmt::format(R"(^\s*({}|{})(?:[ \t]+([[:xdigit:]]{{1,64}}))?(?:\s|$))",
                                          RE2::QuoteMeta(gate.test_command), RE2::QuoteMeta(gate.excuse_command));
  std::string words;
  std::string hash;
  if (!RE2::PartialMatch(comment.text, pattern, &words, &hash)) return std::nullopt;
  return PullEvent{words == gate.test_command ? PullEventKind::approval : PullEventKind::agreement, number,
                   lower_case(hash), comment.author, comment.id};
}

bool is_authentic(const ForgeSettings& forge, const Headers& header, std::string_view body) {
  if (forge.webhook_secret.empty()) return false;
  return forge.provider == Provider::github
             ? is_same_secret(header("x-hub-signature-256"), "sha256=" + hmac_sha256(forge.webhook_secret, body))
             : is_same_secret(header("x-gitlab-token"), forge.webhook_secret);
}

std::string delivery_of(const ForgeSettings& forge, const Headers& header) {
  return header(forge.provider == Provider::github ? "x-github-delivery" : "idempotency-key");
}

std::optional<PullEvent> pull_event_in(const ForgeSettings& forge, const Headers& header, const FlatJson& body) {
  const bool is_github = forge.provider == Provider::github;
  auto event = is_github ? github_event(header("x-github-event"), body, forge.gate)
                         : gitlab_event(header("x-gitlab-event"), body, forge.gate);
  if (!is_about_our_repository(forge, body) || !event || (event->number <= 0 && event->kind != PullEventKind::rerun))
    return std::nullopt;
  event->actor = {body[is_github ? "sender.login" : "user.username"], body.number(is_github ? "sender.id" : "user.id")};
  return event;
}

}  // namespace meshci::service
