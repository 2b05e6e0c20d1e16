// From a pull request's events to its pipelines.

#include <algorithm>

#include <fmt/core.h>

#include "server/report/pull_comment.h"
#include "server/service/log.h"
#include "server/service/pulls/answer.h"
#include "server/service/pulls/polls.h"
#include "server/service/pulls/run.h"
#include "server/service/pulls/state.h"
#include "server/service/pulls/trust.h"
#include "server/service/pulls/trusted_users.h"
#include "server/service/tasks.h"

namespace meshci::service {
namespace {

// One event, and the pull request as it stands now.
class PullTurn {
 public:
  PullTurn(const TaskContext& context, const Forge& forge, Pull pull)
      : context_(context), forge_(forge), pull_(std::move(pull)) {
    if (context.gate().runs_drafts) pull_.is_draft = false;
  }

  // Returns false if the event is of a push that the provider does not show.
  bool take(const PullEvent& event) {
    cancel_outdated();
    withdraw_outdated_wait();
    if (!pull_.is_open) {
      unwatch(context_, pull_.number);
      return true;
    }
    const WatchedPull watched = remember(event);
    if (event.kind != PullEventKind::look && event.kind != PullEventKind::queue) return act_on(event);
    // Whatever has not been answered is taken as a push that no webhook told of.
    if (watched.answer != Answer::given) act_on({PullEventKind::push, pull_.number, pull_.head, pusher(watched)});
    if (event.kind == PullEventKind::look) queue_missed_commands(context_, forge_, pull_, head_ != HeadRun::none);
    return true;
  }

 private:
  CommitStatus head_status() const { return {pull_.head, pull_.branch, pull_.base, pull_.number}; }

  // Cancels the pipelines of earlier heads and bases, and finds how far the head has come.
  void cancel_outdated() {
    for (const PipelineHeader& one : pipelines_of(context_, pull_.number)) {
      const Trigger& trigger = one.source.trigger.value();
      if (!trigger.queue_ref.empty()) continue;
      if (trigger.pull_head == pull_.head && head_ == HeadRun::none) head_ = HeadRun::outdated;
      if (!pull_.is_open || trigger.pull_head != pull_.head || one.source.branch != pull_.base) {
        cancel_pull(context_, one);
      } else if (!one.cancel_requested_at && current_ == 0 && !is_superseded(context_, one)) {
        head_ = one.ended() ? HeadRun::ended : HeadRun::running;
        current_ = one.id;
      }
    }
  }

  // A stranger's copy of a commit that has been tested must not set its status back.
  bool is_tested_elsewhere(const CommitStatus& status) const {
    return forge_.shares_statuses() &&
           std::ranges::any_of(name_list("running", "passed", "failed"), [&](std::string_view state) {
             const store::PipelineFilter same{
                 {status.base, context_.project.name}, std::string(state), "pull_request", status.commit};
             return !context_.store.listings.pipelines(same, INT64_MAX, 1).empty();
           });
  }

  // A commit that has no pipeline to cancel would otherwise stay pending for good.
  void withdraw_outdated_wait() const {
    const auto before = watched_pull(context_, pull_.number);
    if (!before || before->answer == Answer::none || before->status.state != CommitState::waiting ||
        (pull_.is_open && before->is_about(pull_.head, pull_.base)) || is_tested_elsewhere(before->status))
      return;
    queue_status(context_,
                 before->status.saying(CommitState::cancelled, pull_.is_open ? "It was replaced before it ran"
                                                                             : "It was closed before it ran"));
  }

  WatchedPull remember(const PullEvent& event) const {
    WatchedPull watched = watched_pull(context_, pull_.number).value_or(WatchedPull{});
    if (!watched.is_about(pull_.head, pull_.base))
      watched = {.status = head_status(), .pusher = watched.status.commit == pull_.head ? watched.pusher : User{}};
    if (event.kind == PullEventKind::push && event.commit == pull_.head) watched.pusher = event.actor;
    // A pipeline that GitLab has started since the answer would pass without it.
    if (std::exchange(watched.provider_pipeline, pull_.provider_pipeline) != pull_.provider_pipeline &&
        watched.answer != Answer::none)
      queue_status(context_, watched.status);
    watch(context_, watched);
    return watched;
  }

  User pusher(const WatchedPull& watched) const {
    return watched.pusher.id == 0 && is_trusted(context_, forge_, pull_.author) ? forge_.pusher_of(pull_)
                                                                                : watched.pusher;
  }

  void wait_for(Answer wait, const std::string& description, const std::string& comment) const {
    if (!is_tested_elsewhere(head_status()))
      queue_answer(context_, head_status().saying(CommitState::waiting, description), comment, wait);
  }

  bool act_on(const PullEvent& event) const {
    const report::PullCommands commands = commands_of(context_);
    const PullDecision decision =
        decide_on(event, pull_, head_, [&](const User& user) { return is_trusted(context_, forge_, user); });
    if (decision.agrees_to_excuses) agree_to_excuses(context_, head_status(), event.actor.name);
    switch (decision.action) {
      case PullAction::nothing:
      case PullAction::not_the_head:
        break;
      case PullAction::answer:
        answer_pull(context_, context_.store.pipelines.find(current_).value());
        break;
      case PullAction::run:
        run_commit(context_, head_status(), forge_.ref_of(pull_), event.actor.name);
        break;
      case PullAction::wait_for_readiness:
        wait_for(Answer::awaits_readiness, "Waiting until it is no longer a draft",
                 report::draft_comment(pull_.head, commands));
        break;
      case PullAction::name_the_head:
        queue_remark(context_, pull_.number, fmt::format("reply to {}", event.comment),
                     report::wrong_hash_comment(event.kind == PullEventKind::approval ? commands.test : commands.excuse,
                                                event.commit, pull_.head));
        break;
      case PullAction::ask_for_approval:
        wait_for(Answer::awaits_approval, "Waiting for a trusted reviewer's " + commands.test,
                 report::waiting_comment(pull_.head, commands));
        [[fallthrough]];
      case PullAction::refuse:
        log(Level::info, "not_trusted",
            {{"project", context_.project.name}, {"pull_request", pull_.number}, {"actor", event.actor.name}});
    }
    return decision.action != PullAction::not_the_head;
  }

  const TaskContext& context_;
  const Forge& forge_;
  Pull pull_;
  HeadRun head_ = HeadRun::none;
  std::int64_t current_ = 0;  // The head's latest pipeline.
};

// A provider's API can lag a moment behind its own webhook. Should it lag longer, a poll catches up.
void allow_for_lag(const TaskContext& context, const PullEvent& event, const char* log_event, const char* error) {
  constexpr int kTries = 3;
  if (context.task.failures < kTries) throw EnvironmentError(error);
  log(Level::info, log_event,
      {{"project", context.project.name}, {"pull_request", event.number}, {"commit", event.commit}});
}

}  // namespace

// Events come late, twice and out of order, so the provider is asked how the pull request stands now.
void take_pull_event(const TaskContext& context, const PullEvent& event) {
  if (event.kind == PullEventKind::rerun) return queue_reruns(context, event);
  const auto forge = make_forge(context.client());
  if (event.kind == PullEventKind::queue && !follow_queue(context, *forge, event))
    allow_for_lag(context, event, "not_in_the_queue", "the provider does not have this commit in its merge queue");
  const auto pull = forge->pull(event.number);
  if (!pull) allow_for_lag(context, event, "pull_request_deleted", "the provider does not have this pull request");
  if (!PullTurn(context, *forge, pull.value_or(Pull{event.number})).take(event))
    allow_for_lag(context, event, "not_the_head", "the provider does not have this push as the head");
}

}  // namespace meshci::service
