#include "scheduler/policy/held_time.h"

#include <algorithm>
#include <map>

#include "scheduler/policy/moves.h"

namespace meshci::policy {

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
