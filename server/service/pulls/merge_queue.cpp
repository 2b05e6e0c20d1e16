// The commits of GitHub's merge queues and GitLab's merge trains. Only someone who may merge can make one, so it needs
// no other approval. It is confined as any pull request is.

#include <algorithm>
#include <set>

#include "server/service/log.h"
#include "server/service/pulls/answer.h"
#include "server/service/pulls/run.h"
#include "server/service/tasks.h"

namespace meshci::service {

bool follow_queue(const TaskContext& context, const Forge& forge, const PullEvent& event) {
  std::vector<QueueEntry> entries = forge.queue();
  std::erase_if(entries, [&](const QueueEntry& entry) { return entry.number != event.number; });
  const auto is_queued = [&](const std::string& commit) {
    return std::ranges::count(entries, commit, &QueueEntry::commit) > 0;
  };
  std::set<std::string> started;
  for (const PipelineHeader& one : pipelines_of(context, event.number)) {
    if (one.source.trigger.value().queue_ref.empty()) continue;
    if (!is_queued(one.source.commit)) {
      cancel_pull(context, one);
    } else if (!one.cancel_requested_at) {
      started.insert(one.source.commit);
    }
  }
  for (const QueueEntry& entry : entries) {
    if (started.contains(entry.commit)) continue;
    // A webhook that names the commit is the provider's own word.
    if (entry.commit != event.commit && forge.is_imitation(entry)) {
      log(Level::warning, "not_the_queues", {{"project", context.project.name}, {"ref", entry.ref}});
      continue;
    }
    run_commit(context, {.commit = entry.commit, .base = entry.base, .number = entry.number, .queue_ref = entry.ref},
               entry.ref, "the merge queue");
  }
  return event.commit.empty() || is_queued(event.commit);
}

}  // namespace meshci::service
