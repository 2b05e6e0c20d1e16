// The calls that post a pull request's status and comments.

#include "common/platform/git.h"
#include "server/report/pull_comment.h"
#include "server/service/log.h"
#include "server/service/pulls/annotations.h"
#include "server/service/pulls/answer.h"
#include "server/service/tasks.h"

namespace meshci::service {

namespace {

CommitStatus annotated(const TaskContext& context, CommitStatus status) {
  if (status.pipeline == 0 || !context.client().settings().app) return status;
  const Pipeline pipeline = context.store.pipelines.find(status.pipeline).value();
  // The base branch may have gone since.
  const auto changed =
      platform::git_changed_since(context.project.tree, "refs/heads/" + status.base, pipeline.source.commit);
  status.annotations = annotations_of(pipeline.jobs, changed.value_or(std::set<std::string>()));
  return status;
}

}  // namespace

void post_status(const TaskContext& context, const CommitStatus& status) try {
  // A status belongs to a commit, which pull requests into several branches may share.
  const std::string name = status.base == context.project.branch ? "meshci" : "meshci/" + status.base;
  make_forge(context.client())->set_status(name, annotated(context, status));
} catch (const ForkRefusal&) {
  // That is usual and does not pass, and it is the reviewers who must know.
  log(Level::warning, "fork_refused_status", {{"project", context.project.name}, {"pull_request", status.number}});
  queue_remark(context, status.number, "fork", report::fork_comment());
}

void post_comment(const TaskContext& context, const CommentToPost& comment) {
  const auto forge = make_forge(context.client());
  const auto pull = forge->pull(comment.number);
  if (pull && (!comment.topic.empty() || (pull->head == comment.commit && pull->base == comment.base)))
    forge->set_comment(comment.number, comment.topic, comment.text);
}

}  // namespace meshci::service
