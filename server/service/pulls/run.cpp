#include "server/service/pulls/run.h"

#include <fmt/core.h>

#include "common/platform/git.h"
#include "server/operations/pull_rules.h"
#include "server/report/pull_comment.h"
#include "server/service/pulls/answer.h"
#include "server/service/pulls/merge.h"
#include "server/service/start.h"

namespace meshci::service {
namespace {

std::string fetched_commit(const ServedProject& project, const std::string& revision) {
  const auto commit = platform::git_commit_of(project.tree, revision);
  if (!commit) throw operations::FetchError("the repository lacks " + revision);
  return *commit;
}

void fail_unrun(const TaskContext& context, const CommitStatus& status, const std::string& description,
                const std::string& comment) {
  supersede_pipelines(context, status);
  queue_answer(context, status.saying(CommitState::failed, description), comment);
}

// A failure is told at once, since it may be the operator's to mend. The pull request's later events wait behind it, so
// it is not tried for as long as other tasks are.
void answer_unfetched(const TaskContext& context, const CommitStatus& status, const std::string& why) {
  constexpr int kTries = 10;  // About a quarter of an hour.
  const bool is_last = context.task.failures >= kTries;
  const std::string comment = report::unfetched_comment(status.commit, why, is_last, commands_of(context));
  if (is_last) {
    fail_unrun(context, status, "It could not be fetched", comment);
    throw TaskError(why);
  }
  queue_answer(context, status.saying(CommitState::waiting, "It could not be fetched yet, and is being tried again"),
               comment, Answer::awaits_fetch);
}

}  // namespace

void run_commit(const TaskContext& context, const CommitStatus& status, const std::string& ref,
                const std::string& voucher) try {
  const ServedProject& project = context.project;
  if (context.hub.is_disk_full) throw DiskFull();
  if (const auto obstacles = operations::obstacles_to_pulls(*project.pull_rules, *project.settled);
      !obstacles.empty()) {
    return queue_answer(context, status.saying(CommitState::waiting, "Not run: " + obstacles[0].message),
                        report::unconfined_comment(status.commit, obstacles[0], commands_of(context)));
  }
  refresh(project, ref);
  const std::string head = fetched_commit(project, status.commit);
  const std::string base = fetched_commit(project, "refs/heads/" + status.base);
  record_word(context, status, voucher, "vouched for");
  const Merge merge = status.queue_ref.empty() ? merge_with_base(project.tree, base, head,
                                                                 fmt::format("refs/meshci/pulls/{}", status.number))
                                               : Merge{head};
  if (merge.commit.empty()) {
    return fail_unrun(context, status, "It cannot be merged with " + status.base,
                      report::conflict_comment(head, status.base, merge.conflicts));
  }
  operations::Request request = project.request_for(context.gate().scope, Purpose::pull_request);
  request.changed_since = base;
  const auto started = start(context.hub, context.store, request, {merge.commit, status.base}, Purpose::pull_request,
                             {.kind = TriggerKind::pull_request,
                              .by = voucher,
                              .pull_request = status.number,
                              .pull_branch = status.branch,
                              .pull_head = head,
                              .merged_with = merge.commit == head ? "" : base,
                              .queue_ref = status.queue_ref,
                              .key = fmt::format("{} for {}", context.task.key, head)});
  if (!started) {
    return fail_unrun(context, status, "It could not be planned", report::refused_comment(head, started.error()));
  }
  answer_pull(context, context.store.pipelines.find(started->id).value());
} catch (const operations::FetchError& error) {
  answer_unfetched(context, status, error.what());
  throw;
}

}  // namespace meshci::service
