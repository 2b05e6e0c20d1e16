// From a pull request's events to its pipelines, and from those to its status and comment.

#include <algorithm>

#include <fmt/core.h>

#include "driver/pull_rules.h"
#include "driver/pull_verdict.h"
#include "platform/clock.h"
#include "platform/git.h"
#include "report/pull_comment.h"
#include "service/log.h"
#include "service/setback.h"
#include "service/start.h"
#include "service/tasks.h"
#include "store/listings.h"
#include "store/outbox.h"
#include "store/tokens.h"

namespace meshci::service {
namespace {

constexpr int kMostPipelines = 100;
// A provider's API can lag a moment behind its own webhook.
constexpr int kTriesForAPush = 3;

Forge forge_of(const Desk& desk) {
  if (!desk.project.forge) throw Setback("the project no longer has a provider");
  return {*desk.project.forge, desk.turns, desk.hub.is_stopping};
}

// Newest first, without their jobs.
std::vector<Pipeline> pipelines_of(const Desk& desk, std::int64_t number) {
  std::vector<Pipeline> all;
  for (const std::int64_t id :
       store::Listings(desk.store)
           .pipelines({.line = {.project = desk.project.name}, .pull_request = number}, INT64_MAX, kMostPipelines))
    all.push_back(desk.store.pipeline_with(id, std::nullopt).value());
  return all;
}

std::string link_to(const Desk& desk, std::int64_t pipeline) {
  return desk.config.url.empty() ? "" : fmt::format("{}/#/pipelines/{}", desk.config.url, pipeline);
}

// Each has its lane in the outbox, so a comment that is refused holds up no status. A comment is only for the commit
// that is then the head.
void queue_answer(const Desk& desk, std::int64_t number, const CommitStatus& status, const std::string& comment) {
  const std::string lane = fmt::format(" of {} {}", desk.project.name, number);
  const std::string key = fmt::format("{} after {}", name_of(status.state), desk.task.key);
  const Record shared = {{"number", std::to_string(number)}, {"commit", status.commit}};
  Record about_status = shared;
  about_status.set("branch", status.branch);
  about_status.set("base", status.base);
  about_status.set("state", std::string(name_of(status.state)));
  about_status.set("description", status.description);
  about_status.set("url", status.url);
  Record about_comment = shared;
  about_comment.set("base", status.base);
  about_comment.set("text", comment);
  const store::Outbox outbox(desk.store);
  outbox.add({TaskKind::status, "status " + key, "statuses" + lane, desk.project.name, about_status.to_json()},
             platform::now());
  outbox.add({TaskKind::comment, "comment " + key, "comments" + lane, desk.project.name, about_comment.to_json()},
             platform::now());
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
  store::Tokens(desk.store)
      .record({.time = platform::now(),
               .actor = voucher,
               .address = std::string(name_of(desk.project.forge->provider)),
               .action = fmt::format("vouched for pull request {} of {}", pull.number, desk.project.name),
               .detail = pull.head});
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
      desk.store.request_cancel(one.id, platform::now());
    } else if (!one.cancel_requested_at && !current) {
      current = one;
    }
  }
  const std::string kind = event["kind"];
  if (!pull.is_open || kind == "closing" || (current && !current->ended())) return;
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

// It runs in the lane of the pull request's events, so "running" cannot be said after the verdict.
void answer_pull(const Desk& desk, const Pipeline& pipeline) {
  const Trigger& trigger = pipeline.source.trigger.value();
  const std::int64_t number = trigger.pull_request.value();
  for (const Pipeline& one : pipelines_of(desk, number)) {
    if (one.id > pipeline.id && one.source.commit == pipeline.source.commit &&
        one.source.branch == pipeline.source.branch)
      return;
  }
  CommitStatus status{pipeline.source.commit,
                      trigger.pull_branch,
                      pipeline.source.branch,
                      CommitState::running,
                      fmt::format("Pipeline {} is running", pipeline.id),
                      link_to(desk, pipeline.id)};
  if (!pipeline.ended()) return queue_answer(desk, number, status, report::running_comment(pipeline));
  const PullVerdict verdict = driver::verdict_on(desk.store, pipeline);
  // A job that was held or over the budget has shown nothing.
  const bool is_untested =
      std::ranges::any_of(pipeline.jobs, [](const Job& job) { return job.withheld != Withheld::no; });
  status.state = pipeline.status == PipelineStatus::cancelled                     ? CommitState::cancelled
                 : verdict.is_new.empty() && verdict.lost.empty() && !is_untested ? CommitState::passed
                                                                                  : CommitState::failed;
  status.description = report::verdict_line(pipeline, verdict);
  queue_answer(desk, number, status, report::verdict_comment(pipeline, verdict, desk.invocation()));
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
