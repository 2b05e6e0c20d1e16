#pragma once

// How a pull request's events reach the outbox: from a webhook, or from a poll that catches up with what none has told.
// A poll only finds the pull requests that may have changed, and each is then looked at in its own lane.

#include "server/service/tasks.h"

namespace meshci::service {

// Queues each project's polls: at the start, after a reload, and then as often as it asks.
class PollTimer {
 public:
  void restart() { last_.clear(); }
  void queue_due(const Config& config, const store::Store& store, Time now);

 private:
  std::map<std::string, Time> last_;  // By project.
};

void poll_provider(const TaskContext& context, const Poll& poll);

// Queues the commands among a pull request's comments that have not been seen.
void queue_missed_commands(const TaskContext& context, const Forge& forge, const Pull& pull, bool has_head_run);

// Queues an approval for each pull request whose answer is about the commit. GitHub does not say which a fork's is of.
void queue_reruns(const TaskContext& context, const PullEvent& rerun);

// Queues a webhook's event. It returns false for one that has been seen, unless that was given up.
bool queue_delivery(const store::Store& store, const std::string& project, const PullEvent& event,
                    const std::string& delivery_id, const std::string& body);

}  // namespace meshci::service
