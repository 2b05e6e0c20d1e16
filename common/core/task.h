#pragma once

#include <cstdint>
#include <string>

#include "common/core/names.h"
#include "common/core/time.h"

namespace meshci {

enum class TaskKind { schedule, pull_event, follow_up, status, comment, notice, issue, culprit, poll, mark };
constexpr auto names_of(TaskKind) {
  return name_list("schedule", "pull_event", "follow_up", "status", "comment", "notice", "issue", "culprit", "poll",
                   "mark");
}

// One thing in the outbox: work that the service has promised, and that depends on something slow or far away. It is
// tried until it is done, so doing it twice must do no harm. A mark is no work, and only remembers its key.
struct Task {
  TaskKind kind = TaskKind::mark;
  std::string key;   // A second task with the same is not taken.
  std::string lane;  // The tasks of one lane are done in order, and hold up no other lane's.
  std::string project;
  std::string payload;  // JSON.

  std::int64_t id = 0;
  Time created_at;
  Time due_at;
  int failures = 0;
  std::string error;  // The latest.
  bool is_closed = false;
};

}  // namespace meshci
