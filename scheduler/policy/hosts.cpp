#include "scheduler/policy/hosts.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/core/words.h"

namespace meshci::policy {
namespace {

struct Fault {
  const Visit* visit;
  bool is_named;  // The diagnosis names the host. Otherwise the host was only one of the failed job's.
};

std::map<std::string, std::vector<Fault>> faults_by_host(const std::string& project, const Cluster& cluster,
                                                         const std::vector<Visit>& visits, Time now) {
  std::map<std::string, std::vector<Fault>> faults;
  for (const Visit& visit : visits) {
    if (visit.project != project || visit.cluster != cluster.name || visit.ended_at + cluster.exclude_for <= now) {
      continue;
    }
    if (!visit.diagnosis) {
      // A pass clears a host of the failures in which it only took part, but not of those that named it.
      for (const std::string& host : visit.hosts) std::erase_if(faults[host], [](Fault one) { return !one.is_named; });
    } else if (visit.diagnosis->is_host_fault()) {
      const bool is_named = !visit.diagnosis->hosts.empty();
      for (const std::string& host : is_named ? visit.diagnosis->hosts : visit.hosts) {
        faults[host].push_back({&visit, is_named});
      }
    }
  }
  return faults;
}

}  // namespace

std::vector<Exclusion> exclusions_of(const std::string& project, const Cluster& cluster,
                                     const std::vector<Visit>& visits, Time now) {
  if (cluster.exclude_after == 0) return {};
  std::multimap<std::ptrdiff_t, Exclusion, std::greater<>> by_jobs;
  for (const auto& [host, faults] : faults_by_host(project, cluster, visits, now)) {
    std::set<std::string_view> jobs;
    std::set<std::string> categories;
    std::optional<Time> until;  // When too few of them are recent any more.
    for (const Fault& fault : std::views::reverse(faults)) {
      jobs.insert(fault.visit->job);
      categories.insert(words_of(fault.visit->diagnosis->category));
      if (!until && std::ssize(jobs) == cluster.exclude_after) until = fault.visit->ended_at + cluster.exclude_for;
    }
    if (!until) continue;
    by_jobs.emplace(std::ssize(jobs),
                    Exclusion{project, cluster.name, host, *until,
                              fmt::format("{} in {}", fmt::join(categories, " and "), fmt::join(jobs, ", "))});
  }
  std::vector<Exclusion> excluded;
  for (auto& [jobs, exclusion] : by_jobs) {
    if (std::ssize(excluded) < std::max(cluster.nodes / 4, 1)) excluded.push_back(std::move(exclusion));
  }
  return excluded;
}

std::vector<std::string> hosts_to_avoid(const Cluster& cluster, const Job& job,
                                        const std::vector<Exclusion>& excluded) {
  std::vector<std::string> avoided;
  if (std::ranges::any_of(job.attempts, lacks_nodes_for_avoiding)) return avoided;
  const auto avoid = [&](const std::string& host) {
    const bool can_spare = std::ssize(avoided) + job.plan.nodes < cluster.nodes;
    if (can_spare && std::ranges::count(avoided, host) == 0) avoided.push_back(host);
  };
  for (const Attempt& attempt : std::views::reverse(job.attempts)) {
    const auto& diagnosis = attempt.diagnosis;
    if (diagnosis && diagnosis->is_host_fault()) std::ranges::for_each(diagnosis->hosts, avoid);
  }
  for (const Exclusion& exclusion : excluded) avoid(exclusion.host);
  return avoided;
}

bool lacks_nodes_for_avoiding(const Attempt& attempt) {
  return !attempt.placement.avoided_hosts.empty() && !attempt.started_at && attempt.engine_job.lacks_nodes;
}

}  // namespace meshci::policy
