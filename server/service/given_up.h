#pragma once

// The alert for a task that will not be tried again.

#include "server/service/tasks.h"

namespace meshci::service {

// Tells the team, once a day for each kind of task.
void report_given_up(const TaskContext& context, const std::string& error);

// When a task was last given up, as far back as the outbox remembers.
std::optional<Time> last_given_up(const store::Store& store);

}  // namespace meshci::service
