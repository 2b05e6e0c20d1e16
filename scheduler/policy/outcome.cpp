#include <algorithm>
#include <csignal>
#include <map>
#include <numeric>
#include <set>

#include "scheduler/policy/follow.h"
#include "scheduler/policy/moves.h"

namespace meshci::policy {
namespace {

bool is_trouble(const Event& event) {
  if (const auto* exited = std::get_if<ProcessExited>(&event.fact)) return !exited->status.ok();
  return event.kind() == EventKind::stopping || event.kind() == EventKind::agent_failed;
}

// Whether the engine, or someone through it, ended a job that was still at work.
bool is_cut_short(EndReason reason) {
  return reason == EndReason::cancelled || reason == EndReason::preempted || reason == EndReason::time_limit;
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

bool only_absent_nodes_live(const std::vector<Event>& events, const std::vector<int>& unfinished,
                            const std::vector<int>& live) {
  std::set<int> absent;
  for (const Event& event : events) {
    if (const auto* peers = std::get_if<PeersAbsent>(&event.fact))
      absent.insert(peers->nodes.begin(), peers->nodes.end());
  }
  std::vector<int> left;
  std::ranges::set_intersection(unfinished, live, std::back_inserter(left));
  return !left.empty() && std::ranges::includes(absent, left);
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

AttemptStatus outcome_under(EndReason reason, AttemptStatus by_agents) {
  return is_cut_short(reason) && by_agents != AttemptStatus::cancelled ? AttemptStatus::failed : by_agents;
}

void excuse_signalled_exits(EndReason reason, std::vector<Event>& events) {
  if (!is_cut_short(reason) && reason != EndReason::node_failure) return;
  constexpr int kByShell = 128;
  for (Event& event : events) {
    auto* exited = std::get_if<ProcessExited>(&event.fact);
    if (exited != nullptr && (exited->status.signal == SIGTERM || exited->status.code == kByShell + SIGTERM)) {
      exited->stopped = true;
    }
  }
}

Time end_of_attempt(const Cluster& cluster, const Job& job, const std::vector<Event>& events,
                    std::optional<Time> claimed_at, Time now) {
  const Time started_at = job.last_attempt()->started_at.value_or(job.last_attempt()->created_at);
  const bool is_remote = cluster.engine().is_remote;
  // The time of the first event on each machine, of which a local cluster has one. Events come in order of time.
  std::map<int, Time> first;
  Time::duration ran{0};
  for (const Event& event : events) {
    const Time began = first.try_emplace(is_remote ? event.node : 0, event.time).first->second;
    ran = std::max(ran, event.time - began);
  }
  // A set-up time that is negative or impossibly long is the difference of two clocks, and is ignored.
  Time::duration set_up = first.contains(0) ? first.at(0) - claimed_at.value_or(started_at) : Time::duration(0);
  const auto longest = is_remote ? cluster.remote.time_margin + job.plan.time_limit : kAgentPatience;
  if (set_up < Time::duration(0) || set_up > longest) set_up = {};
  return std::max(started_at + ran, std::min(started_at + set_up + ran, now));
}

}  // namespace meshci::policy
