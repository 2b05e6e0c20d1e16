#include "server/service/pulls/answer.h"

#include <fmt/core.h>

#include "common/platform/clock.h"
#include "server/operations/pull_verdict.h"
#include "server/report/pull_comment.h"
#include "server/service/log.h"
#include "server/service/start.h"

namespace meshci::service {
namespace {

constexpr int kMostPipelines = 100;

std::string link_to(const TaskContext& context, std::int64_t pipeline) {
  return context.config.url.empty() ? "" : fmt::format("{}/#/pipelines/{}", context.config.url, pipeline);
}

// No branch's name has a space, so no such key begins another.
std::string agreement_key(const TaskContext& context, std::int64_t number, const std::string& commit,
                          const std::string& base) {
  return fmt::format("excuses of {} {} {} {} ", context.project.name, number, commit, base);
}

std::string agreed_by(const TaskContext& context, std::int64_t number, const Source& source) {
  const auto marks =
      context.store.outbox.marks(agreement_key(context, number, source.trigger.value().pull_head, source.branch));
  return marks.empty() ? "" : payload_of<Agreement>(marks.front()).by;
}

std::string base_run_key(const PipelineHeader& pull) { return fmt::format("base of pipeline {}", pull.id); }

std::optional<PipelineHeader> base_run_of(const TaskContext& context, const PipelineHeader& pull) {
  const auto started = context.store.service.started_under(base_run_key(pull));
  return started ? context.store.pipelines.header(started->first) : std::nullopt;
}

// It has a pull request's secrets and limits, so that the code is all that differs.
std::optional<std::int64_t> start_base_run(const TaskContext& context, const Pipeline& pull, const std::string& base,
                                           const std::vector<const Job*>& jobs) {
  operations::Request request = context.project.request_for(pull.scope, Purpose::pull_request);
  for (const Job* job : jobs) request.jobs.push_back(job->plan.name);
  Trigger trigger = pull.source.trigger.value();
  trigger.retry_of.reset();
  trigger.merged_with.clear();
  trigger.key = base_run_key(pull);
  const auto started =
      start(context.hub, context.store, request, {base, pull.source.branch}, Purpose::comparison, trigger);
  if (started) return started->id;
  log(Level::warning, "base_not_run", {{"pipeline", pull.id}, {"error", started.error().message}});
  return std::nullopt;
}

// Statuses and comments have separate lanes in the outbox, so a comment that is refused holds up no status.
void queue_comment(const TaskContext& context, const CommentToPost& comment, const std::string& key) {
  const std::string lane = fmt::format("comments of {} {}", context.project.name, comment.number);
  context.store.outbox.add(task_with(comment, "comment " + key, lane, context.project.name), platform::now());
}

std::string key_for(const TaskContext& context, const CommitStatus& status) {
  return fmt::format("{} for {} {} after {}", name_of(status.state), status.commit, status.base, context.task.key);
}

std::string superseded_key(const PipelineHeader& pull) { return fmt::format("superseded pipeline {}", pull.id); }

void answer_ended(const TaskContext& context, const Pipeline& pull, CommitStatus status) {
  const auto base_run = base_run_of(context, pull);
  if (base_run && !base_run->ended()) return;
  const auto newest = commit_of(context.project, pull.source.branch);
  if (!base_run && !newest) return;  // The base branch has gone, and the provider closes or moves the pull request.
  const std::string base = base_run ? base_run->source.commit : newest->hash.value();
  PullVerdict verdict =
      operations::verdict_on(context.store, pull, context.project.request_for(pull.scope, Purpose::pull_request), base);
  verdict.excused_by = agreed_by(context, status.number, pull.source);
  // The excuses of a pull request that is green have been agreed to there.
  if (const auto head = status.queue_ref.empty() ? std::nullopt : watched_pull(context, status.number);
      head && head->status.state == CommitState::passed)
    verdict.excuses.clear();

  // That costs GPU-hours, so it is not done for a pull request that is red anyway.
  const bool needs_base_run = !base_run && !verdict.unconfirmed.empty() && !verdict.is_broken();
  if (const auto started = needs_base_run ? start_base_run(context, pull, base, verdict.unconfirmed) : std::nullopt) {
    status.description = fmt::format("Pipeline {} is checking whether the base branch still fails too", *started);
    return queue_answer(context, status, report::checking_comment(pull, verdict, *started));
  }
  status.state = verdict.passes() ? CommitState::passed : CommitState::failed;
  status.description = report::verdict_line(pull, verdict, commands_of(context));
  queue_answer(context, status, report::verdict_comment(pull, verdict, context.invocation(), commands_of(context)));
}

}  // namespace

std::vector<PipelineHeader> pipelines_of(const TaskContext& context, std::int64_t number) {
  const store::PipelineFilter own{
      .line = {.project = context.project.name}, .purpose = "pull_request", .pull_request = number};
  std::vector<PipelineHeader> all;
  for (const std::int64_t id : context.store.listings.pipelines(own, INT64_MAX, kMostPipelines))
    all.push_back(context.store.pipelines.header(id).value());
  return all;
}

report::PullCommands commands_of(const TaskContext& context) {
  return {context.gate().test_command, context.gate().excuse_command};
}

void queue_status(const TaskContext& context, const CommitStatus& status) {
  const std::string lane = fmt::format("statuses of {} {}", context.project.name, status.number);
  const std::string key = fmt::format("status {}: {}", key_for(context, status), status.description);
  context.store.outbox.add(task_with(StatusToPost{status}, key, lane, context.project.name), platform::now());
}

void queue_remark(const TaskContext& context, std::int64_t number, const std::string& topic, const std::string& text) {
  queue_comment(context, {.number = number, .text = text, .topic = topic},
                fmt::format("{} {} {}", context.project.name, number, topic));
}

void queue_answer(const TaskContext& context, CommitStatus status, const std::string& comment, Answer answer) {
  status.details = comment;
  if (!status.queue_ref.empty()) {
    // The main comment stays the head's. Only a failure in the queue is news.
    if (status.state == CommitState::failed) queue_remark(context, status.number, "queue " + status.commit, comment);
    return queue_status(context, status);
  }
  auto watched = watched_pull(context, status.number);
  const bool is_current = watched && watched->is_about(status.commit, status.base);
  if (is_current && answer != Answer::given && watched->answer == answer) return;
  queue_status(context, status);
  queue_comment(context, {status.number, status.commit, status.base, comment}, key_for(context, status));
  if (!is_current) return;
  watched->status = std::move(status);
  watched->answer = answer;
  watch(context, *watched);
}

void supersede_pipelines(const TaskContext& context, const CommitStatus& status) {
  for (const PipelineHeader& one : pipelines_of(context, status.number)) {
    if (one.source.trigger.value().pull_head == status.commit && one.source.branch == status.base)
      context.store.outbox.add({.key = superseded_key(one)}, platform::now());
  }
}

bool is_superseded(const TaskContext& context, const PipelineHeader& pipeline) {
  return context.store.outbox.has(superseded_key(pipeline));
}

void answer_pull(const TaskContext& context, const Pipeline& pipeline) {
  if (is_superseded(context, pipeline)) return;
  const Trigger& trigger = pipeline.source.trigger.value();
  const std::string& base = pipeline.source.branch;
  for (const PipelineHeader& one : pipelines_of(context, trigger.pull_request.value())) {
    if (one.id > pipeline.id && one.source.trigger.value().pull_head == trigger.pull_head && one.source.branch == base)
      return;
  }
  CommitStatus status{.commit = trigger.pull_head,
                      .branch = trigger.pull_branch,
                      .base = base,
                      .number = trigger.pull_request.value(),
                      .queue_ref = trigger.queue_ref,
                      .state = CommitState::running,
                      .description = fmt::format("Pipeline {} is running", pipeline.id),
                      .url = link_to(context, pipeline.id),
                      .pipeline = pipeline.id};
  if (!pipeline.ended()) return queue_answer(context, status, report::running_comment(pipeline));
  if (pipeline.status != PipelineStatus::cancelled)
    return answer_ended(context, operations::with_earlier_results(context.store, pipeline), status);
  status.state = CommitState::cancelled;
  status.description = report::verdict_line(pipeline, {}, commands_of(context));
  queue_answer(context, status, report::verdict_comment(pipeline, {}, context.invocation(), commands_of(context)));
}

void answer_after_base(const TaskContext& context, const Pipeline& base) {
  for (const PipelineHeader& one : pipelines_of(context, base.source.trigger.value().pull_request.value())) {
    if (const auto its = base_run_of(context, one); its && its->id == base.id)
      return answer_pull(context, context.store.pipelines.find(one.id).value());
  }
}

void cancel_pull(const TaskContext& context, const PipelineHeader& pipeline) {
  context.store.pipelines.request_cancel(pipeline.id, platform::now());
  if (const auto base_run = base_run_of(context, pipeline))
    context.store.pipelines.request_cancel(base_run->id, platform::now());
}

void record_word(const TaskContext& context, const CommitStatus& head, const std::string& user, std::string_view deed) {
  context.store.tokens.record(
      {.time = platform::now(),
       .actor = user,
       .address = std::string(name_of(context.project.forge->provider)),
       .action = fmt::format("{} pull request {} of {}", deed, head.number, context.project.name),
       .detail = head.commit});
}

void agree_to_excuses(const TaskContext& context, const CommitStatus& head, const std::string& user) {
  record_word(context, head, user, "agreed to the excuses of");
  context.store.outbox.add(task_with(Agreement{user}, agreement_key(context, head.number, head.commit, head.base)),
                           platform::now());
}

}  // namespace meshci::service
