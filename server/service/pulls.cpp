// From a pull request's events to its pipelines, and the calls that post its status and comment.

#include <fmt/core.h>

#include "driver/pull_rules.h"
#include "platform/clock.h"
#include "platform/git.h"
#include "report/pull_comment.h"
#include "service/log.h"
#include "service/pull_answer.h"
#include "service/setback.h"
#include "service/start.h"
#include "service/tasks.h"
#include "store/listings.h"

namespace meshci::service {
namespace {

// A provider's API can lag a moment behind its own webhook.
constexpr int kTriesForAPush = 3;

Forge forge_of(const Desk& desk) {
  if (!desk.project.forge) throw Setback("the project no longer has a provider");
  return {*desk.project.forge, desk.turns, desk.hub.is_stopping};
}

// Nothing of the commit is fetched or read before this, since even planning can run a tree's code.
void run_pull(const Desk& desk, const Forge& forge, const Pull& pull, const std::string& voucher) {
  if (desk.hub.is_disk_full) throw DiskFull();
  if (const auto obstacles = driver::obstacles_to_pulls(*desk.project.pull_rules, *desk.project.settled);
      !obstacles.empty()) {
    return queue_answer(desk, pull.number,
                        {pull.head, pull.branch, pull.base, CommitState::waiting, "Not run: " + obstacles[0].message},
                        report::unconfined_comment(pull.head, obstacles[0]));
  }
  refresh(desk.project, forge.ref_of(pull));
  if (!platform::git_commit_of(desk.project.tree, pull.head))
    throw EnvironmentError("the repository lacks " + pull.head);
  record_word(desk, pull, voucher, "vouched for");
  driver::Request request = desk.project.request_for(desk.project.forge->scope, Purpose::pull_request);
  request.changed_since = "refs/heads/" + pull.base;
  const auto started =
      start(desk.hub, desk.store, request, {pull.head, pull.base}, Purpose::pull_request,
            {TriggerKind::pull_request, voucher, pull.number, pull.branch, std::nullopt, desk.task.key});
  if (!started) {
    return queue_answer(desk, pull.number,
                        {pull.head, pull.branch, pull.base, CommitState::failed, "It could not be planned"},
                        report::refused_comment(pull.head, started.error()));
  }
  answer_pull(desk, desk.store.pipeline(started->id).value());
}

// A stranger's copy of a commit that has been tested must not set its status back.
void ask_for_approval(const Desk& desk, const Pull& pull) {
  const store::Listings listings(desk.store);
  for (const char* status : {"running", "passed", "failed"}) {
    if (!listings.pipelines({{pull.base, desk.project.name}, status, "pull_request", pull.head}, INT64_MAX, 1).empty())
      return;
  }
  queue_answer(
      desk, pull.number,
      {pull.head, pull.branch, pull.base, CommitState::waiting, "Waiting for a trusted reviewer's /ok to test"},
      report::waiting_comment(pull.head));
}

// The word is for one commit, and counts even if that has not been run yet.
bool take_agreement(const Desk& desk, const Forge& forge, const Pull& pull) {
  const User actor{desk.payload["actor"], desk.payload.number("actor_id")};
  const bool counts = desk.payload["commit"] == pull.head && forge.trusts(actor);
  if (counts) agree_to_excuses(desk, pull, actor.name);
  return counts;
}

}  // namespace

// Events come late, twice and out of order, so the provider is asked how the pull request stands now.
void take_pull_event(const Desk& desk) {
  const Record& event = desk.payload;
  const Forge forge = forge_of(desk);
  const Pull pull = forge.pull(event.number("number"));
  std::optional<Pipeline> current;  // The latest of this head and base that was not cancelled.
  bool was_vouched_for = false;
  for (const Pipeline& one : pipelines_of(desk, pull.number)) {
    was_vouched_for = was_vouched_for || one.source.commit == pull.head;
    if (!pull.is_open || one.source.commit != pull.head || one.source.branch != pull.base) {
      cancel_pull(desk, one);
    } else if (!one.cancel_requested_at && !current) {
      current = one;
    }
  }
  const std::string kind = event["kind"];
  if (!pull.is_open || kind == "closing") return;
  if (kind == "agreement" && !take_agreement(desk, forge, pull)) return;
  if (current ? !current->ended() : kind == "agreement") return;
  if (current && kind != "approval") return answer_pull(desk, desk.store.pipeline(current->id).value());
  if (event["commit"] != pull.head) {
    if (kind == "push" && desk.task.failures < kTriesForAPush)
      throw EnvironmentError("the provider does not have this push as the head");
    return log(Level::info, "not_the_head",
               {{"project", desk.project.name}, {"pull_request", pull.number}, {"commit", event["commit"]}});
  }
  // Someone else may be able to push to a trusted author's branch. Whoever reopens it has vouched for no commit.
  const User actor{event["actor"], event.number("actor_id")};
  const bool may_run = kind == "renewal" ? was_vouched_for : kind == "approval" || forge.trusts(pull.author);
  if (may_run && forge.trusts(actor)) return run_pull(desk, forge, pull, actor.name);
  log(Level::info, "not_trusted",
      {{"project", desk.project.name}, {"pull_request", pull.number}, {"actor", actor.name}});
  if (kind != "approval") ask_for_approval(desk, pull);
}

void post_status(const Desk& desk) {
  const Record& it = desk.payload;
  // A status belongs to a commit, which pull requests into several branches may share.
  const std::string name = it["base"] == desk.project.branch ? "meshci" : "meshci/" + it["base"];
  forge_of(desk).set_status(name, {it["commit"], it["branch"], it["base"], from_name<CommitState>(it["state"]).value(),
                                   it["description"], it["url"]});
}

void post_comment(const Desk& desk) {
  const Forge forge = forge_of(desk);
  const std::int64_t number = desk.payload.number("number");
  if (const Pull pull = forge.pull(number); pull.head == desk.payload["commit"] && pull.base == desk.payload["base"])
    forge.set_comment(number, desk.payload["text"]);
}

}  // namespace meshci::service
