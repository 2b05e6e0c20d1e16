#include "server/service/given_up.h"

#include <algorithm>

#include <fmt/core.h>

#include "common/core/words.h"
#include "common/platform/clock.h"

namespace meshci::service {

// The limit also ends the chain in which this very notice cannot be delivered.
void report_given_up(const TaskContext& context, const std::string& error) {
  const Task& task = context.task;
  const Time now = platform::now();
  const std::string key =
      fmt::format("given up {} {} {}", task.project, name_of(task.kind), to_iso8601(now).substr(0, 10));
  // A schedule has told the team in its own words.
  if (task.kind != TaskKind::schedule && !context.store.outbox.has(key)) {
    tell_team(context, "task_given_up", fmt::format("{} has given up a task: {}", task.project, words_of(task.kind)),
              fmt::format("{}. GET /api/v1/outbox lists it, and any more today.", error));
  }
  context.store.outbox.renew({.key = key}, now);
}

std::optional<Time> last_given_up(const store::Store& store) {
  const std::vector<Task> marks = store.outbox.marks("given up ");
  return marks.empty() ? std::nullopt : std::optional(std::ranges::max(marks, {}, &Task::created_at).created_at);
}

}  // namespace meshci::service
