#include "service/pull_answer.h"

#include <algorithm>

#include <fmt/core.h>

#include "driver/pull_verdict.h"
#include "platform/clock.h"
#include "report/pull_comment.h"
#include "service/log.h"
#include "service/start.h"
#include "store/duties.h"
#include "store/listings.h"
#include "store/outbox.h"
#include "store/tokens.h"

namespace meshci::service {
namespace {

constexpr int kMostPipelines = 100;

std::string link_to(const Desk& desk, std::int64_t pipeline) {
  return desk.config.url.empty() ? "" : fmt::format("{}/#/pipelines/{}", desk.config.url, pipeline);
}

// No branch's name has a space, so no such key begins another.
std::string agreement_key(const Desk& desk, std::int64_t number, const std::string& commit, const std::string& base) {
  return fmt::format("excuses of {} {} {} {} ", desk.project.name, number, commit, base);
}

std::string agreed_by(const Desk& desk, std::int64_t number, const Source& source) {
  const auto marks = store::Outbox(desk.store).marks(agreement_key(desk, number, source.commit, source.branch));
  return marks.empty() ? "" : Record::parse(marks.front().payload).value()["by"];
}

std::string base_run_key(const Pipeline& pull) { return fmt::format("base of pipeline {}", pull.id); }

std::optional<Pipeline> base_run_of(const Desk& desk, const Pipeline& pull) {
  const auto started = store::Duties(desk.store).started_under(base_run_key(pull));
  return started ? desk.store.pipeline_with(started->first, std::nullopt) : std::nullopt;
}

// It has a pull request's secrets and limits, so that the code is all that differs.
std::optional<std::int64_t> start_base_run(const Desk& desk, const Pipeline& pull, const std::string& base,
                                           const std::vector<const Job*>& jobs) {
  driver::Request request = desk.project.request_for(pull.scope, Purpose::pull_request);
  for (const Job* job : jobs) request.jobs.push_back(job->plan.name);
  Trigger trigger = pull.source.trigger.value();
  trigger.retry_of.reset();
  trigger.key = base_run_key(pull);
  const auto started = start(desk.hub, desk.store, request, {base, pull.source.branch}, Purpose::comparison, trigger);
  if (started) return started->id;
  log(Level::warning, "base_not_run", {{"pipeline", pull.id}, {"error", started.error().message}});
  return std::nullopt;
}

void answer_ended(const Desk& desk, const Pipeline& pull, std::int64_t number, CommitStatus status) {
  const auto base_run = base_run_of(desk, pull);
  if (base_run && !base_run->ended()) return;
  const auto newest = commit_of(desk.project, pull.source.branch);
  if (!base_run && !newest) return;  // The base branch has gone, and the provider closes or moves the pull request.
  const std::string base = base_run ? base_run->source.commit : newest->hash.value();
  PullVerdict verdict =
      driver::verdict_on(desk.store, pull, desk.project.request_for(pull.scope, Purpose::pull_request), base);
  verdict.excused_by = agreed_by(desk, number, pull.source);

  // That costs GPU-hours, so it is not done for a pull request that is red anyway.
  const bool hangs_on_base = !base_run && !verdict.unconfirmed.empty() && !verdict.is_broken();
  if (const auto started = hangs_on_base ? start_base_run(desk, pull, base, verdict.unconfirmed) : std::nullopt) {
    status.description = fmt::format("Pipeline {} is checking whether the base branch still fails too", *started);
    return queue_answer(desk, number, status, report::checking_comment(pull, verdict, *started));
  }
  status.state = verdict.passes() ? CommitState::passed : CommitState::failed;
  status.description = report::verdict_line(pull, verdict);
  queue_answer(desk, number, status, report::verdict_comment(pull, verdict, desk.invocation()));
}

}  // namespace

std::vector<Pipeline> pipelines_of(const Desk& desk, std::int64_t number) {
  const store::PipelineFilter own{
      .line = {.project = desk.project.name}, .purpose = "pull_request", .pull_request = number};
  std::vector<Pipeline> all;
  for (const std::int64_t id : store::Listings(desk.store).pipelines(own, INT64_MAX, kMostPipelines))
    all.push_back(desk.store.pipeline_with(id, std::nullopt).value());
  return all;
}

// Each has its lane in the outbox, so a comment that is refused holds up no status.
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

void answer_pull(const Desk& desk, const Pipeline& pipeline) {
  const Source& source = pipeline.source;
  const std::int64_t number = source.trigger.value().pull_request.value();
  for (const Pipeline& one : pipelines_of(desk, number)) {
    if (one.id > pipeline.id && one.source.commit == source.commit && one.source.branch == source.branch) return;
  }
  CommitStatus status{source.commit,
                      source.trigger->pull_branch,
                      source.branch,
                      CommitState::running,
                      fmt::format("Pipeline {} is running", pipeline.id),
                      link_to(desk, pipeline.id)};
  if (!pipeline.ended()) return queue_answer(desk, number, status, report::running_comment(pipeline));
  if (pipeline.status != PipelineStatus::cancelled)
    return answer_ended(desk, driver::with_earlier_results(desk.store, pipeline), number, status);
  status.state = CommitState::cancelled;
  status.description = report::verdict_line(pipeline, {});
  queue_answer(desk, number, status, report::verdict_comment(pipeline, {}, desk.invocation()));
}

void answer_after_base(const Desk& desk, const Pipeline& base) {
  for (const Pipeline& one : pipelines_of(desk, base.source.trigger.value().pull_request.value())) {
    if (const auto its = base_run_of(desk, one); its && its->id == base.id)
      return answer_pull(desk, desk.store.pipeline(one.id).value());
  }
}

void cancel_pull(const Desk& desk, const Pipeline& pipeline) {
  desk.store.request_cancel(pipeline.id, platform::now());
  if (const auto base_run = base_run_of(desk, pipeline)) desk.store.request_cancel(base_run->id, platform::now());
}

void record_word(const Desk& desk, const Pull& pull, const std::string& user, std::string_view deed) {
  store::Tokens(desk.store)
      .record({.time = platform::now(),
               .actor = user,
               .address = std::string(name_of(desk.project.forge->provider)),
               .action = fmt::format("{} pull request {} of {}", deed, pull.number, desk.project.name),
               .detail = pull.head});
}

void agree_to_excuses(const Desk& desk, const Pull& pull, const std::string& user) {
  record_word(desk, pull, user, "agreed to the excuses of");
  store::Outbox(desk.store)
      .add({.key = agreement_key(desk, pull.number, pull.head, pull.base), .payload = Record{{"by", user}}.to_json()},
           platform::now());
}

}  // namespace meshci::service
