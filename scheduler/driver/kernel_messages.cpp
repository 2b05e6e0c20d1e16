#include <algorithm>

#include "scheduler/driver/attempt_steps.h"
#include "scheduler/policy/follow.h"
#include "scheduler/workspace/node_reports.h"

namespace meshci::driver {
namespace {

using namespace std::chrono_literals;

// A rank can die of a fault before the daemon has looked: it reads the ports once a second.
constexpr auto kDaemonLag = 2s;

// An agent and a daemon on one node share its clock. A node that was lost has no end, and one that never started has
// only the beginning that the driver stored.
std::vector<NodeMessage> messages_during(const Attempt& attempt, const std::vector<Event>& events, int node,
                                         std::vector<NodeMessage> messages) {
  const auto first = std::ranges::find(events, node, &Event::node);
  const Time from = first != events.end() ? first->time : attempt.started_at.value_or(attempt.created_at);
  const auto last = std::ranges::find_if(
      events, [&](const Event& event) { return event.node == node && event.kind() == EventKind::node_finished; });
  const Time until = last != events.end() ? last->time + kDaemonLag : Time::max();
  // A report's times are cut to milliseconds.
  std::erase_if(messages,
                [&](const NodeMessage& message) { return message.time + 1ms < from || message.time > until; });
  return messages;
}

}  // namespace

std::optional<store::MessagesByNode> read_kernel_messages(const store::Store& store, const Pipeline& pipeline,
                                                          const Job& job, Time now) {
  const platform::Path work_dir = store.state().work_dir(pipeline.cluster_of(job));
  store::MessagesByNode messages;
  if (!platform::is_present(node_reports_dir(work_dir))) return messages;
  const Attempt& attempt = *job.last_attempt();
  const std::vector<Event> events = store.attempts.events_of(attempt.id);
  const AttemptStatus outcome = policy::outcome_of(events, job.plan.nodes, {}, std::nullopt);
  if (outcome == AttemptStatus::cancelled) return messages;

  // An attempt that has passed so far may yet fail for its numbers, but is not worth a wait.
  const bool may_wait = outcome != AttemptStatus::passed &&
                        now < store.observations.pace_of(attempt.id).active_at.value_or(Time()) + kDaemonLag;
  for (int node = 0; node < std::ssize(attempt.placement.hosts); ++node) {
    const auto report = workspace::read_node_report(node_report_path(work_dir, attempt.placement.hosts[node]));
    if (!report) continue;
    if (may_wait && !report->is_silent(now)) return std::nullopt;
    messages[node] = messages_during(attempt, events, node, report->messages);
  }
  return messages;
}

}  // namespace meshci::driver
