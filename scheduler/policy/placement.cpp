#include "scheduler/policy/placement.h"

#include <algorithm>

#include <fmt/core.h>

namespace meshci::policy {

void Occupancy::hold(const std::string& project, const Cluster& cluster, int nodes, const Placement& placement) {
  InFlight& in_flight = in_flight_[{project, cluster.name}];
  ++in_flight.jobs;
  in_flight.nodes += nodes;
  in_flight.hosts.insert(placement.hosts.begin(), placement.hosts.end());
  for (const auto& node : placement.gpus) {
    for (const std::string& gpu : node) ++ranks_on_gpu_[gpu];
  }
}

std::optional<Placement> Occupancy::place(const std::string& project, const Cluster& cluster, const JobPlan& job,
                                          std::vector<std::string> avoided) {
  const InFlight& in_flight = in_flight_[{project, cluster.name}];
  if (cluster.max_jobs && in_flight.jobs >= *cluster.max_jobs) return std::nullopt;
  if (in_flight.nodes + job.nodes > cluster.max_nodes.value_or(cluster.nodes)) return std::nullopt;

  Placement placement{.avoided_hosts = std::move(avoided)};
  if (!cluster.engine().is_remote) {
    for (int number = 1; number <= cluster.nodes && std::ssize(placement.hosts) < job.nodes; ++number) {
      std::string host = fmt::format("node{:02}", number);
      if (in_flight.hosts.contains(host) || std::ranges::count(placement.avoided_hosts, host) > 0) continue;
      placement.hosts.push_back(std::move(host));
    }
    if (std::ssize(placement.hosts) < job.nodes) return std::nullopt;
    if (!gpus_.empty()) deal_gpus(job, placement);
  }
  hold(project, cluster, job.nodes, placement);
  if (!placement.gpus.empty()) placement.gpu_use = shares_gpus(placement) ? GpuUse::shared : GpuUse::own;
  return placement;
}

// Dealing them out in turn keeps LOCAL_RANK % device count true on each node, even where they run out.
void Occupancy::deal_gpus(const JobPlan& job, Placement& placement) {
  std::vector<std::string> by_use = gpus_;
  std::ranges::stable_sort(by_use, {}, [&](const std::string& gpu) { return ranks_on_gpu_[gpu]; });
  placement.gpus.resize(job.nodes);
  for (int rank = 0; rank < job.world_size(); ++rank) {
    placement.gpus[rank / job.gpus_per_node].push_back(by_use[rank % by_use.size()]);
  }
}

bool Occupancy::shares_gpus(const Placement& placement) const {
  return std::ranges::any_of(placement.gpus, [&](const auto& node) {
    return std::ranges::any_of(node, [&](const std::string& gpu) { return ranks_on_gpu_.at(gpu) > 1; });
  });
}

}  // namespace meshci::policy
