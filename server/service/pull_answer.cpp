#include "server/service/pull_answer.h"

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
  const auto marks = context.store.outbox.marks(agreement_key(context, number, source.commit, source.branch));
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
  trigger.key = base_run_key(pull);
  const auto started =
      start(context.hub, context.store, request, {base, pull.source.branch}, Purpose::comparison, trigger);
  if (started) return started->id;
  log(Level::warning, "base_not_run", {{"pipeline", pull.id}, {"error", started.error().message}});
  return std::nullopt;
}

void answer_ended(const TaskContext& context, const Pipeline& pull, std::int64_t number, CommitStatus status) {
  const auto base_run = base_run_of(context, pull);
  if (base_run && !base_run->ended()) return;
  const auto newest = commit_of(context.project, pull.source.branch);
  if (!base_run && !newest) return;  // The base branch has gone, and the provider closes or moves the pull request.
  const std::string base = base_run ? base_run->source.commit : newest->hash.value();
  PullVerdict verdict =
      operations::verdict_on(context.store, pull, context.project.request_for(pull.scope, Purpose::pull_request), base);
  verdict.excused_by = agreed_by(context, number, pull.source);

  // That costs GPU-hours, so it is not done for a pull request that is red anyway.
  const bool needs_base_run = !base_run && !verdict.unconfirmed.empty() && !verdict.is_broken();
  if (const auto started = needs_base_run ? start_base_run(context, pull, base, verdict.unconfirmed) : std::nullopt) {
    status.description = fmt::format("Pipeline {} is checking whether the base branch still fails too", *started);
    return queue_answer(context, number, status, report::checking_comment(pull, verdict, *started));
  }
  status.state = verdict.passes() ? CommitState::passed : CommitState::failed;
  status.description = report::verdict_line(pull, verdict);
  queue_answer(context, number, status, report::verdict_comment(pull, verdict, context.invocation()));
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

// Statuses and comments have separate lanes in the outbox, so a comment that is refused holds up no status.
void queue_answer(const TaskContext& context, std::int64_t number, const CommitStatus& status,
                  const std::string& comment) {
  const std::string lane = fmt::format(" of {} {}", context.project.name, number);
  const std::string key = fmt::format("{} after {}", name_of(status.state), context.task.key);
  for (const Task& task : {task_with(StatusToPost{status}, "status " + key, "statuses" + lane, context.project.name),
                           task_with(CommentToPost{number, status.commit, status.base, comment}, "comment " + key,
                                     "comments" + lane, context.project.name)})
    context.store.outbox.add(task, platform::now());
}

void answer_pull(const TaskContext& context, const Pipeline& pipeline) {
  const Source& source = pipeline.source;
  const std::int64_t number = source.trigger.value().pull_request.value();
  for (const PipelineHeader& one : pipelines_of(context, number)) {
    if (one.id > pipeline.id && one.source.commit == source.commit && one.source.branch == source.branch) return;
  }
  CommitStatus status{source.commit,
                      source.trigger->pull_branch,
                      source.branch,
                      CommitState::running,
                      fmt::format("Pipeline {} is running", pipeline.id),
                      link_to(context, pipeline.id)};
  if (!pipeline.ended()) return queue_answer(context, number, status, report::running_comment(pipeline));
  if (pipeline.status != PipelineStatus::cancelled)
    return answer_ended(context, operations::with_earlier_results(context.store, pipeline), number, status);
  status.state = CommitState::cancelled;
  status.description = report::verdict_line(pipeline, {});
  queue_answer(context, number, status, report::verdict_comment(pipeline, {}, context.invocation()));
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

void record_word(const TaskContext& context, const Pull& pull, const std::string& user, std::string_view deed) {
  context.store.tokens.record(
      {.time = platform::now(),
       .actor = user,
       .address = std::string(name_of(context.project.forge->provider)),
       .action = fmt::format("{} pull request {} of {}", deed, pull.number, context.project.name),
       .detail = pull.head});
}

void agree_to_excuses(const TaskContext& context, const Pull& pull, const std::string& user) {
  record_word(context, pull, user, "agreed to the excuses of");
  context.store.outbox.add(task_with(Agreement{user}, agreement_key(context, pull.number, pull.head, pull.base)),
                           platform::now());
}

}  // namespace meshci::service
