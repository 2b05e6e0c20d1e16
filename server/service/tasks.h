#pragma once

// What is done for each kind of task. Each runs on a thread of its own, and throws if it has to be tried again.

#include <set>

#include "common/core/morning.h"
#include "server/report/pipeline_text.h"
#include "server/service/hub.h"
#include "server/service/payloads.h"
#include "server/service/task_error.h"

namespace meshci::service {

struct TaskContext {
  Hub& hub;
  store::Store& store;
  const Config& config;
  const ServedProject& project;
  ForgeTurns& turns;
  const Task& task;

  ForgeClient client() const {
    if (!project.forge) throw TaskError("the project no longer has a provider");
    return {*project.forge, turns, hub.is_stopping};
  }

  const GateSettings& gate() const { return client().settings().gate; }

  // Says how the commands in notices and comments must call meshci.
  report::Invocation invocation() const {
    return {.server = config.url.empty() ? "http://" + config.listen : config.url};
  }
};

// schedules.cpp
void fire_schedule(const TaskContext& context, const DueSchedule& due);

// pulls/events.cpp
void take_pull_event(const TaskContext& context, const PullEvent& event);

// pulls/merge_queue.cpp
// Starts the pull request's entries, and cancels those that have left. Returns false if the event's commit is missing.
bool follow_queue(const TaskContext& context, const Forge& forge, const PullEvent& event);

// pulls/posts.cpp
void post_status(const TaskContext& context, const CommitStatus& status);
void post_comment(const TaskContext& context, const CommentToPost& comment);

// notices.cpp
// Other branches get no notices or issues, since each would repeat the faults of the branch that it came from.
std::set<std::string> watched_branches(const ServedProject& project);
void notify(const TaskContext& context, const Pipeline& pipeline);
// Tells of the culprits of `still_failing` and `regressed`, to the owners who have been told of those.
void notify_of_culprit(const TaskContext& context, const Morning& explained);
void tell_team(const TaskContext& context, const std::string& event, const std::string& subject,
               const std::string& text);

// culprits.cpp
void follow_up_culprit(const TaskContext& context, const FoundCulprit& found);

// issues/decisions.cpp
void follow_incidents_with_issues(const TaskContext& context, const Pipeline& pipeline);
void tell_issue_of_culprit(const TaskContext& context, const std::string& branch, const Incident& incident);

// issues/news.cpp
void post_issue_news(const TaskContext& context, const IssueNews& news);

// delivery.cpp
void deliver_notice(const TaskContext& context, const Notice& notice);

}  // namespace meshci::service
