// From a pull request's events to its pipelines, and the calls that post its status and comment.

#include <fmt/core.h>

#include "common/platform/clock.h"
#include "common/platform/git.h"
#include "server/operations/pull_rules.h"
#include "server/report/pull_comment.h"
#include "server/service/log.h"
#include "server/service/pull_answer.h"
#include "server/service/start.h"
#include "server/service/task_error.h"
#include "server/service/tasks.h"

namespace meshci::service {
namespace {

// A provider's API can lag a moment behind its own webhook.
constexpr int kTriesForAPush = 3;

Forge forge_of(const TaskContext& context) {
  if (!context.project.forge) throw TaskError("the project no longer has a provider");
  return {*context.project.forge, context.turns, context.hub.is_stopping};
}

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
  operations::Request request = context.project.request_for(context.project.forge->scope, Purpose::pull_request);
  request.changed_since = "refs/heads/" + pull.base;
  const auto started =
      start(context.hub, context.store, request, {pull.head, pull.base}, Purpose::pull_request,
            {TriggerKind::pull_request, voucher, pull.number, pull.branch, std::nullopt, context.task.key});
  if (!started) {
    return queue_answer(context, pull.number,
                        {pull.head, pull.branch, pull.base, CommitState::failed, "It could not be planned"},
                        report::refused_comment(pull.head, started.error()));
  }
  answer_pull(context, context.store.pipelines.find(started->id).value());
}

// A stranger's copy of a commit that has been tested must not set its status back.
void ask_for_approval(const TaskContext& context, const Pull& pull) {
  const store::Listings& listings = context.store.listings;
  for (const char* status : {"running", "passed", "failed"}) {
    if (!listings.pipelines({{pull.base, context.project.name}, status, "pull_request", pull.head}, INT64_MAX, 1)
             .empty())
      return;
  }
  queue_answer(
      context, pull.number,
      {pull.head, pull.branch, pull.base, CommitState::waiting, "Waiting for a trusted reviewer's /ok to test"},
      report::waiting_comment(pull.head));
}

// The word is for one commit, and counts even if that has not been run yet.
bool take_agreement(const TaskContext& context, const Forge& forge, const Pull& pull) {
  const User actor{context.payload["actor"], context.payload.number("actor_id")};
  const bool counts = context.payload["commit"] == pull.head && forge.trusts(actor);
  if (counts) agree_to_excuses(context, pull, actor.name);
  return counts;
}

}  // namespace

// Events come late, twice and out of order, so the provider is asked how the pull request stands now.
void take_pull_event(const TaskContext& context) {
  const FlatJson& event = context.payload;
  const Forge forge = forge_of(context);
  const Pull pull = forge.pull(event.number("number"));
  std::optional<Pipeline> current;  // The latest of this head and base that was not cancelled.
  bool was_vouched_for = false;
  for (const Pipeline& one : pipelines_of(context, pull.number)) {
    was_vouched_for = was_vouched_for || one.source.commit == pull.head;
    if (!pull.is_open || one.source.commit != pull.head || one.source.branch != pull.base) {
      cancel_pull(context, one);
    } else if (!one.cancel_requested_at && !current) {
      current = one;
    }
  }
  const std::string kind = event["kind"];
  if (!pull.is_open || kind == "closing") return;
  if (kind == "agreement" && !take_agreement(context, forge, pull)) return;
  if (current ? !current->ended() : kind == "agreement") return;
  if (current && kind != "approval") return answer_pull(context, context.store.pipelines.find(current->id).value());
  if (event["commit"] != pull.head) {
    if (kind == "push" && context.task.failures < kTriesForAPush)
      throw EnvironmentError("the provider does not have this push as the head");
    return log(Level::info, "not_the_head",
               {{"project", context.project.name}, {"pull_request", pull.number}, {"commit", event["commit"]}});
  }
  // Someone else may be able to push to a trusted author's branch. Whoever reopens it has vouched for no commit.
  const User actor{event["actor"], event.number("actor_id")};
  const bool may_run = kind == "renewal" ? was_vouched_for : kind == "approval" || forge.trusts(pull.author);
  if (may_run && forge.trusts(actor)) return run_pull(context, forge, pull, actor.name);
  log(Level::info, "not_trusted",
      {{"project", context.project.name}, {"pull_request", pull.number}, {"actor", actor.name}});
  if (kind != "approval") ask_for_approval(context, pull);
}

void post_status(const TaskContext& context) {
  const FlatJson& it = context.payload;
  // A status belongs to a commit, which pull requests into several branches may share.
  const std::string name = it["base"] == context.project.branch ? "meshci" : "meshci/" + it["base"];
  forge_of(context).set_status(name, {it["commit"], it["branch"], it["base"],
                                      from_name<CommitState>(it["state"]).value(), it["description"], it["url"]});
}

void post_comment(const TaskContext& context) {
  const Forge forge = forge_of(context);
  const std::int64_t number = context.payload.number("number");
  if (const Pull pull = forge.pull(number);
      pull.head == context.payload["commit"] && pull.base == context.payload["base"])
    forge.set_comment(number, context.payload["text"]);
}

}  // namespace meshci::service
