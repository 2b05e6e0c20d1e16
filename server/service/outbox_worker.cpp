#include "server/service/outbox_worker.h"

#include <thread>

#include <fmt/core.h>

#include "common/platform/clock.h"
#include "server/service/bisections.h"
#include "server/service/given_up.h"
#include "server/service/log.h"
#include "server/service/pulls/answer.h"
#include "server/service/pulls/polls.h"
#include "server/service/task_error.h"
#include "server/service/tasks.h"

namespace meshci::service {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMostThreads = 256;
constexpr auto kLongestWait = 15min;
constexpr std::chrono::days kPatience{3};

std::string lane_of_nights(const std::string& project) { return "nights " + project; }

void follow_up(const TaskContext& context, const FollowUp& about) {
  const Pipeline pipeline = context.store.pipelines.find(about.pipeline).value();
  if (pipeline.source.purpose == Purpose::pull_request) return answer_pull(context, pipeline);
  if (pipeline.source.trigger.value().pull_request) return answer_after_base(context, pipeline);
  follow_incidents_with_issues(context, pipeline);
  notify(context, pipeline);
  add_due_bisections(context.hub, context.store, pipeline);
}

void perform(const TaskContext& context) {
  const Task& task = context.task;
  switch (task.kind) {
    case TaskKind::schedule:
      return fire_schedule(context, payload_of<DueSchedule>(task));
    case TaskKind::pull_event:
      return take_pull_event(context, payload_of<PullEvent>(task));
    case TaskKind::follow_up:
      return follow_up(context, payload_of<FollowUp>(task));
    case TaskKind::status:
      return post_status(context, payload_of<StatusToPost>(task).status);
    case TaskKind::comment:
      return post_comment(context, payload_of<CommentToPost>(task));
    case TaskKind::notice:
      return deliver_notice(context, payload_of<Notice>(task));
    case TaskKind::issue:
      return post_issue_news(context, payload_of<IssueNews>(task));
    case TaskKind::culprit:
      return follow_up_culprit(context, payload_of<FoundCulprit>(task));
    case TaskKind::poll:
      return poll_provider(context, payload_of<Poll>(task));
    case TaskKind::mark:
      return;
  }
}

void attempt(Hub& hub, ForgeTurns& turns, const Task& task) {
  store::Store store = hub.open_store();
  const auto config = hub.config();
  const ServedProject* project = config->project(task.project);
  const auto context = [&] { return TaskContext{hub, store, *config, *project, turns, task}; };
  std::string error;
  std::optional<Time> retry_at;
  try {
    if (project == nullptr) throw TaskError("its project is no longer served");
    perform(context());
  } catch (const TaskError& failure) {
    error = failure.what();
    retry_at = failure.retry_at();
  } catch (const std::exception& fault) {
    if (hub.is_stopping) return;
    error = fault.what();
    retry_at = platform::now() + std::min<std::chrono::seconds>(1s * (1 << std::min(task.failures, 20)), kLongestWait);
  }
  // A task is given up only if it has really been tried, and not if it only waited while the service was down.
  if (retry_at > task.created_at + kPatience && task.failures > 10) retry_at.reset();
  if (!error.empty())
    log(retry_at ? Level::warning : Level::error, retry_at ? "task_postponed" : "task_given_up",
        {{"task", task.key}, {"error", error}});
  // The result must be stored first, or on a full disk the task would be sent again and again.
  for (; !hub.is_stopping || error.empty(); std::this_thread::sleep_for(1s)) {
    try {
      if (!error.empty() && !retry_at && project != nullptr) report_given_up(context(), error);
      return retry_at ? store.outbox.postpone(task.id, *retry_at, error) : store.outbox.close(task.id, error);
    } catch (const store::DatabaseError&) {
      if (hub.is_stopping) throw;
    }
  }
}

}  // namespace

void OutboxWorker::dispatch(const store::Store& store, Time now) {
  std::erase_if(busy_, [](const auto& entry) { return entry.second.wait_for(0s) == std::future_status::ready; });
  for (const Task& task : store.outbox.heads()) {
    if (task.due_at > now || busy_.contains(task.lane) || busy_.size() >= kMostThreads) continue;
    busy_[task.lane] = std::async(std::launch::async, [this, task, turns = &turns_[task.project]] {
      try {
        attempt(hub_, *turns, task);
      } catch (const std::exception& fault) {
        log(Level::error, "task_failed", {{"task", task.key}, {"error", fault.what()}});
        std::this_thread::sleep_for(1s);
      }
    });
  }
}

std::string lane_of_pull(const std::string& project, std::int64_t number) {
  return fmt::format("pull {} {}", project, number);
}

void queue_follow_up(const store::Store& store, const PipelineHeader& pipeline) {
  const auto number = pipeline.source.trigger.value().pull_request;
  const std::string key = fmt::format("pipeline {} {}", pipeline.id, name_of(pipeline.status));
  const std::string lane = number ? lane_of_pull(pipeline.project, *number) : lane_of_nights(pipeline.project);
  store.outbox.add(task_with(FollowUp{pipeline.id}, key, lane, pipeline.project), platform::now());
}

void queue_culprits(const store::Store& store, const Config& config) {
  for (const auto& [id, project] : store.bisections.to_follow_up()) {
    if (config.project(project) != nullptr) {
      store.outbox.add(task_with(FoundCulprit{id}, fmt::format("culprit {}", id), lane_of_nights(project), project),
                       platform::now());
    }
    store.bisections.mark_followed_up(id);
  }
}

}  // namespace meshci::service
