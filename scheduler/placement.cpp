#include "scheduler/placement.h"

#include <algorithm>

#include <fmt/core.h>

namespace meshci::scheduler {

Occupancy::Occupancy(std::vector<std::string> gpus) : gpus_(std::move(gpus)) {}

void Occupancy::hold(const std::string& project, const Cluster& cluster, const Placement& placement) {
  busy_hosts_[{project, cluster.name}].insert(placement.hosts.begin(), placement.hosts.end());
  for (const auto& node : placement.gpus) {
    for (const std::string& gpu : node) ++ranks_on_gpu_[gpu];
  }
}

std::optional<Placement> Occupancy::place(const std::string& project, const Cluster& cluster, const PlannedJob& job) {
  const std::set<std::string>& busy = busy_hosts_[{project, cluster.name}];
  if (std::ssize(busy) + job.nodes > cluster.nodes) return std::nullopt;

  Placement placement;
  for (int number = 1; std::ssize(placement.hosts) < job.nodes; ++number) {
    std::string host = fmt::format("node{:02}", number);
    if (!busy.contains(host)) placement.hosts.push_back(std::move(host));
  }
  if (!gpus_.empty()) {
    // Dealing them out in turn keeps LOCAL_RANK % device count true on each node, even where they run out.
    std::vector<std::string> by_use = gpus_;
    std::ranges::stable_sort(by_use, {}, [&](const std::string& gpu) { return ranks_on_gpu_[gpu]; });
    placement.gpus.resize(job.nodes);
    for (int rank = 0; rank < job.world_size(); ++rank) {
      placement.gpus[rank / job.gpus_per_node].push_back(by_use[rank % by_use.size()]);
    }
  }
  hold(project, cluster, placement);
  if (!gpus_.empty()) placement.gpu_use = shares_gpus(placement) ? GpuUse::shared : GpuUse::own;
  return placement;
}

bool Occupancy::shares_gpus(const Placement& placement) const {
  return std::ranges::any_of(placement.gpus, [&](const auto& node) {
    return std::ranges::any_of(node, [&](const std::string& gpu) { return ranks_on_gpu_.at(gpu) > 1; });
  });
}

}  // namespace meshci::scheduler
