// From a pull request's events to its pipelines, and the calls that post its status and comment.

#include "common/platform/git.h"
#include "server/operations/pull_rules.h"
#include "server/report/pull_comment.h"
#include "server/service/log.h"
#include "server/service/pull_answer.h"
#include "server/service/pull_trust.h"
#include "server/service/start.h"
#include "server/service/task_error.h"
#include "server/service/tasks.h"

namespace meshci::service {
namespace {

// A provider's API can lag a moment behind its own webhook.
constexpr int kTriesForAPush = 3;

// Nothing of the commit is fetched or read before this, since even planning can run a tree's code.
void run_pull(const TaskContext& context, const Forge& forge, const Pull& pull, const std::string& voucher) {
  if (context.hub.is_disk_full) throw DiskFull();
  if (const auto obstacles = operations::obstacles_to_pulls(*context.project.pull_rules, *context.project.settled);
      !obstacles.empty()) {
    return queue_answer(context, pull.number,
                        {pull.head, pull.branch, pull.base, CommitState::waiting, "Not run: " + obstacles[0].message},
                        report::unconfined_comment(pull.head, obstacles[0]));
  }
  refresh(context.project, forge.ref_of(pull));
  if (!platform::git_commit_of(context.project.tree, pull.head))
    throw EnvironmentError("the repository lacks " + pull.head);
  record_word(context, pull, voucher, "vouched for");
  operations::Request request = context.project.request_for(context.project.forge->gate.scope, Purpose::pull_request);
  request.changed_since = "refs/heads/" + pull.base;
  const auto started = start(context.hub, context.store, request, {pull.head, pull.base}, Purpose::pull_request,
                             {.kind = TriggerKind::pull_request,
                              .by = voucher,
                              .pull_request = pull.number,
                              .pull_branch = pull.branch,
                              .pull_head = pull.head,
                              .key = context.task.key});
  if (!started) {
    return queue_answer(context, pull.number,
                        {pull.head, pull.branch, pull.base, CommitState::failed, "It could not be planned"},
                        report::refused_comment(pull.head, started.error()));
  }
  answer_pull(context, context.store.pipelines.find(started->id).value());
}

// A stranger's copy of a commit that has been tested must not set its status back.
void ask_for_approval(const TaskContext& context, const Pull& pull) {
  for (const char* status : {"running", "passed", "failed"}) {
    if (!context.store.listings
             .pipelines({{pull.base, context.project.name}, status, "pull_request", pull.head}, INT64_MAX, 1)
             .empty())
      return;
  }
  queue_answer(
      context, pull.number,
      {pull.head, pull.branch, pull.base, CommitState::waiting, "Waiting for a trusted reviewer's /ok to test"},
      report::waiting_comment(pull.head));
}

// Cancels the pipelines of earlier heads and bases. Returns how far the head has come, and its latest pipeline.
std::pair<HeadRun, std::int64_t> cancel_outdated(const TaskContext& context, const Pull& pull) {
  HeadRun head = HeadRun::none;
  std::int64_t current = 0;
  for (const PipelineHeader& one : pipelines_of(context, pull.number)) {
    if (one.source.commit == pull.head && head == HeadRun::none) head = HeadRun::outdated;
    if (!pull.is_open || one.source.commit != pull.head || one.source.branch != pull.base) {
      cancel_pull(context, one);
    } else if (!one.cancel_requested_at && current == 0) {
      head = one.ended() ? HeadRun::ended : HeadRun::running;
      current = one.id;
    }
  }
  return {head, current};
}

}  // namespace

// Events come late, twice and out of order, so the provider is asked how the pull request stands now.
void take_pull_event(const TaskContext& context, const PullEvent& event) {
  const auto forge = make_forge(context.client());
  const Pull pull = forge->pull(event.number);
  const auto [head, current] = cancel_outdated(context, pull);
  const PullDecision decision = decide_on(event, pull, head, [&](const User& user) { return forge->trusts(user); });
  if (decision.agrees_to_excuses) agree_to_excuses(context, pull, event.actor.name);
  switch (decision.action) {
    case PullAction::nothing:
      return;
    case PullAction::answer:
      return answer_pull(context, context.store.pipelines.find(current).value());
    case PullAction::run:
      return run_pull(context, *forge, pull, event.actor.name);
    case PullAction::ask_for_approval:
      ask_for_approval(context, pull);
      [[fallthrough]];
    case PullAction::refuse:
      return log(Level::info, "not_trusted",
                 {{"project", context.project.name}, {"pull_request", pull.number}, {"actor", event.actor.name}});
    case PullAction::not_the_head:
      if (event.kind == PullEventKind::push && context.task.failures < kTriesForAPush)
        throw EnvironmentError("the provider does not have this push as the head");
      return log(Level::info, "not_the_head",
                 {{"project", context.project.name}, {"pull_request", pull.number}, {"commit", event.commit}});
  }
}

void post_status(const TaskContext& context, const CommitStatus& status) {
  // A status belongs to a commit, which pull requests into several branches may share.
  make_forge(context.client())
      ->set_status(status.base == context.project.branch ? "meshci" : "meshci/" + status.base, status);
}

void post_comment(const TaskContext& context, const CommentToPost& comment) {
  const auto forge = make_forge(context.client());
  if (const Pull pull = forge->pull(comment.number); pull.head == comment.commit && pull.base == comment.base)
    forge->set_comment(comment.number, comment.text);
}

}  // namespace meshci::service
