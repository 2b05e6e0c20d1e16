#include "scheduler/policy/outcome.h"

#include <algorithm>
#include <csignal>
#include <numeric>

#include "common/core/slurm_states.h"

namespace meshci::policy {
namespace {

bool is_trouble(const Event& event) {
  if (const auto* exited = std::get_if<ProcessExited>(&event.fact)) return !exited->status.ok();
  return event.kind() == EventKind::stopping || event.kind() == EventKind::agent_failed;
}

}  // namespace

std::vector<int> unfinished_nodes(const std::vector<Event>& events, int nodes) {
  std::vector<int> unfinished(nodes);
  std::iota(unfinished.begin(), unfinished.end(), 0);
  for (const Event& event : events) {
    if (event.kind() == EventKind::node_finished) std::erase(unfinished, event.node);
  }
  return unfinished;
}

AttemptStatus outcome_of(const std::vector<Event>& events, int nodes, const std::vector<Finding>& findings,
                         std::optional<StopReason> ordered) {
  const Event* first = nullptr;
  for (const Event& event : events) {
    if (is_trouble(event) && (first == nullptr || event.time < first->time)) first = &event;
  }
  // Ranks that fail because a cancel took their peers are no failure. One that failed before the cancel is.
  const auto* stopping = first == nullptr ? nullptr : std::get_if<Stopping>(&first->fact);
  if (stopping != nullptr && stopping->reason == StopReason::cancelled) return AttemptStatus::cancelled;

  if (!unfinished_nodes(events, nodes).empty()) {
    return ordered == StopReason::cancelled && first == nullptr ? AttemptStatus::cancelled : AttemptStatus::lost;
  }
  const bool wrong_numbers = std::ranges::count(findings, Severity::error, &Finding::severity) > 0;
  return first != nullptr || wrong_numbers ? AttemptStatus::failed : AttemptStatus::passed;
}

std::string slurm_verdict(const Attempt& attempt) {
  return is_final_slurm_state(attempt.slurm.state) ? attempt.slurm.state : "";
}

bool is_cut_short(const std::string& verdict) {
  return verdict == "CANCELLED" || verdict == "PREEMPTED" || verdict == "TIMEOUT";
}

AttemptStatus outcome_under(const std::string& verdict, AttemptStatus by_agents) {
  return is_cut_short(verdict) && by_agents != AttemptStatus::cancelled ? AttemptStatus::failed : by_agents;
}

void excuse_signalled_exits(const std::string& verdict, std::vector<Event>& events) {
  if (!is_cut_short(verdict) && verdict != "NODE_FAIL") return;
  constexpr int kByShell = 128;
  for (Event& event : events) {
    auto* exited = std::get_if<ProcessExited>(&event.fact);
    if (exited != nullptr && (exited->status.signal == SIGTERM || exited->status.code == kByShell + SIGTERM)) {
      exited->stopped = true;
    }
  }
}

}  // namespace meshci::policy
