#pragma once

// From a pull request's pipelines to its status and comment. All of this runs in the lane of the pull request's events,
// so "running" cannot be said after the verdict.

#include <vector>

#include "server/report/pull_comment.h"
#include "server/service/pulls/state.h"
#include "server/service/tasks.h"

namespace meshci::service {

// Returns the pipelines of the pull request's own commits and of its merge queue's, newest first.
std::vector<PipelineHeader> pipelines_of(const TaskContext& context, std::int64_t number);

report::PullCommands commands_of(const TaskContext& context);

void queue_status(const TaskContext& context, const CommitStatus& status);

// Queues a comment beside the main one. There is one at most on each topic.
void queue_remark(const TaskContext& context, std::int64_t number, const std::string& topic, const std::string& text);

// Queues a status, and the main comment if the commit is then the head. A wait is said only once.
void queue_answer(const TaskContext& context, CommitStatus status, const std::string& comment,
                  Answer answer = Answer::given);

// A commit's earlier pipelines no longer speak for it once a later run of it has failed without a pipeline.
void supersede_pipelines(const TaskContext& context, const CommitStatus& status);
bool is_superseded(const TaskContext& context, const PipelineHeader& pipeline);

// Does nothing if a later pipeline speaks for the same commit and base. It may first start a run of the base branch, to
// see whether that still has a failure which the pull request has too.
void answer_pull(const TaskContext& context, const Pipeline& pipeline);

// Answers for the pull request's pipeline that was waiting for this run of its base branch.
void answer_after_base(const TaskContext& context, const Pipeline& base);

// Cancels it, and any run of the base branch that it waits for.
void cancel_pull(const TaskContext& context, const PipelineHeader& pipeline);

// Puts into the audit log what a trusted user did for the pull request's head.
void record_word(const TaskContext& context, const CommitStatus& head, const std::string& user, std::string_view deed);

// Keeps a trusted user's word for the excuses of this commit and base.
void agree_to_excuses(const TaskContext& context, const CommitStatus& head, const std::string& user);

}  // namespace meshci::service
