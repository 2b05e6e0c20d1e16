#include "server/service/pulls/state.h"

#include "common/platform/clock.h"

namespace meshci::service {
namespace {

std::string watched_prefix(const TaskContext& context) { return "open pull " + context.project.name + " "; }

}  // namespace

std::optional<WatchedPull> watched_pull(const TaskContext& context, std::int64_t number) {
  const auto mark = context.store.outbox.find(watched_prefix(context) + std::to_string(number));
  return mark ? std::optional(payload_of<WatchedPull>(*mark)) : std::nullopt;
}

std::set<std::int64_t> watched_numbers(const TaskContext& context) {
  std::set<std::int64_t> numbers;
  for (const Task& mark : context.store.outbox.marks(watched_prefix(context)))
    numbers.insert(payload_of<WatchedPull>(mark).status.number);
  return numbers;
}

void watch(const TaskContext& context, const WatchedPull& pull) {
  context.store.outbox.renew(task_with(pull, watched_prefix(context) + std::to_string(pull.status.number)),
                             platform::now());
}

void unwatch(const TaskContext& context, std::int64_t number) {
  context.store.outbox.unmark(watched_prefix(context) + std::to_string(number));
}

}  // namespace meshci::service
