#include "server/service/pulls/polls.h"

#include <set>

#include <fmt/core.h>

#include "common/platform/clock.h"
#include "server/service/digest.h"
#include "server/service/forge/hook.h"
#include "server/service/outbox_worker.h"
#include "server/service/pulls/state.h"
#include "server/service/pulls/trusted_users.h"

namespace meshci::service {
namespace {

using namespace std::chrono_literals;

// The first poll would otherwise start, or comment on, every pull request that a project has left open.
constexpr auto kFirstPollReach = 24h;
// For a minute after a change, GitLab does not note another. GitHub's times are in whole seconds.
constexpr auto kUnsettledFor = 2min;
// It is less than the time for which the outbox knows that a comment has been seen.
constexpr std::chrono::days kOldestCommand{28};
constexpr int kMostRunning = 1000;

Time first_poll_of(const TaskContext& context) {
  const std::string key = "first poll of " + context.project.name;
  context.store.outbox.add({.key = key}, platform::now());
  return context.store.outbox.find(key).value().created_at;
}

// A comment has one key whether a webhook or a poll brings it, so it counts once.
Task event_task(const std::string& project, const PullEvent& event, const std::string& key) {
  return task_with(event, event.comment == 0 ? key : fmt::format("command {} {}", project, event.comment),
                   lane_of_pull(project, event.number), project);
}

// Queues one look for each state of a pull request. A busy lane is left to the next poll, so none piles up there.
class Looks {
 public:
  Looks(const TaskContext& context, PullEventKind kind) : context_(context), kind_(kind) {
    // A queue's commits are few, and must not wait because the other list's poll has just made their lane busy.
    if (kind == PullEventKind::queue) return;
    for (const Task& task : context.store.outbox.heads()) busy_.insert(task.lane);
  }

  void add(std::int64_t number, const std::string& state) const {
    const std::string& project = context_.project.name;
    const Task task =
        event_task(project, {kind_, number}, fmt::format("{} {} {} {}", name_of(kind_), project, number, state));
    // One that was given up gets another try, since the provider has just answered.
    const auto earlier = context_.store.outbox.find(task.key);
    if (!busy_.contains(task.lane) && (!earlier || !earlier->error.empty()))
      context_.store.outbox.renew(task, platform::now());
  }

 private:
  const TaskContext& context_;
  PullEventKind kind_;
  std::set<std::string> busy_;
};

void poll_pulls(const TaskContext& context, const Forge& forge) {
  trusted_ids(context, forge);  // The sooner a name is looked up, the less time it has to change hands.
  const Time since = first_poll_of(context) - kFirstPollReach;
  const Time now = platform::now();
  const std::string this_poll = "at " + to_iso8601(now);
  std::set<std::int64_t> unlisted = watched_numbers(context);
  const std::vector<ListedPull> open = forge.open_pulls();
  const Looks looks(context, PullEventKind::look);
  for (const ListedPull& pull : open) {
    if (unlisted.erase(pull.number) == 0 && pull.updated_at < since) continue;
    looks.add(pull.number,
              now - pull.updated_at < kUnsettledFor ? this_poll : to_iso8601(pull.updated_at) + " " + pull.version);
  }
  for (const std::int64_t number : unlisted) looks.add(number, this_poll);
}

void poll_queue(const TaskContext& context, const Forge& forge) {
  const store::PipelineFilter filter{{.project = context.project.name}, "running", "pull_request"};
  const std::vector<std::int64_t> running = context.store.listings.pipelines(filter, INT64_MAX, kMostRunning);
  const std::vector<QueueEntry> entries = forge.queue();
  const Looks looks(context, PullEventKind::queue);
  std::set<std::string> queued;
  for (const QueueEntry& entry : entries) {
    queued.insert(entry.commit);
    looks.add(entry.number, entry.commit);
  }
  for (const std::int64_t id : running) {
    const Trigger trigger = context.store.pipelines.header(id).value().source.trigger.value();
    if (!trigger.queue_ref.empty() && !queued.contains(trigger.pull_head))
      looks.add(trigger.pull_request.value(), fmt::format("without pipeline {}", id));
  }
}

}  // namespace

// The two lists need different permissions, so each has its own lane.
void PollTimer::queue_due(const Config& config, const store::Store& store, Time now) {
  for (const auto& [name, project] : config.projects) {
    const auto every = project.forge ? project.forge->gate.poll_every : std::nullopt;
    if (!every || std::chrono::abs(now - last_[name]) < *every) continue;
    for (const Polled list : {Polled::pull_requests, Polled::merge_queue}) {
      const std::string key = fmt::format("poll {} {}", name, name_of(list));
      store.outbox.renew(task_with(Poll{list}, key, key, name), now);
    }
    last_[name] = now;
  }
}

void poll_provider(const TaskContext& context, const Poll& poll) {
  if (!context.project.forge || !context.gate().poll_every) return;
  const auto forge = make_forge(context.client());
  return poll.list == Polled::pull_requests ? poll_pulls(context, *forge) : poll_queue(context, *forge);
}

void queue_missed_commands(const TaskContext& context, const Forge& forge, const Pull& pull, bool has_head_run) {
  const Time first_poll = first_poll_of(context);
  const Time now = platform::now();
  forge.list_comments(pull.number, [&](const Comment& comment) {
    const auto event = command_in(comment, pull.number, context.gate());
    // Anyone who may push can edit another's comment, which keeps its author.
    if (!event || comment.updated_at - comment.created_at > 1s || now - comment.created_at > kOldestCommand)
      return true;
    // What was said before the first poll may have been acted on without a record.
    const bool is_needed = event->commit == pull.head && (event->kind == PullEventKind::agreement || !has_head_run);
    if (is_needed || comment.created_at >= floor<std::chrono::seconds>(first_poll))
      context.store.outbox.add(event_task(context.project.name, *event, ""), now);
    return true;
  });
}

void queue_reruns(const TaskContext& context, const PullEvent& rerun) {
  for (const std::int64_t number : watched_numbers(context)) {
    const auto watched = watched_pull(context, number);
    if (!watched || watched->answer != Answer::given || watched->status.commit != rerun.commit) continue;
    context.store.outbox.add(
        event_task(context.project.name, {PullEventKind::approval, number, rerun.commit, rerun.actor},
                   fmt::format("{} for {}", context.task.key, number)),
        platform::now());
  }
}

bool queue_delivery(const store::Store& store, const std::string& project, const PullEvent& event,
                    const std::string& delivery_id, const std::string& body) {
  // A delivery's id is not signed, so a body that has been seen is a repeat too.
  const Task task = event_task(project, event, fmt::format("event {} {}", project, sha256(body)));
  const std::string seen = fmt::format("delivery {} {}", project, sha256(delivery_id));
  const auto earlier = store.outbox.find(task.key);
  const bool is_repeat = earlier ? earlier->error.empty() : !delivery_id.empty() && store.outbox.has(seen);
  if (is_repeat || !store.outbox.renew(task, platform::now())) return false;
  store.outbox.add({.key = seen}, platform::now());
  return true;
}

}  // namespace meshci::service
