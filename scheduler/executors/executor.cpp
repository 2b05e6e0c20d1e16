#include "scheduler/executors/executor.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "scheduler/executors/local.h"
#include "scheduler/executors/slurm.h"

namespace meshci::executors {

Executors make_executors() {
  return {
      {ExecutorKind::local, std::make_shared<LocalExecutor>()},
      {ExecutorKind::slurm, std::make_shared<SlurmExecutor>()},
  };
}

const Executor& executor_for(const Cluster& cluster) {
  static const Executors all = make_executors();
  return *all.at(cluster.executor);
}

std::vector<Cluster> find_clusters() {
  for (const auto& [kind, executor] : make_executors()) {
    if (auto clusters = executor->find_clusters(); !clusters.empty()) return clusters;
  }
  return {};
}

std::string some_hosts(const std::vector<std::string>& hosts) {
  constexpr std::ptrdiff_t kMostNamed = 4;
  const std::ptrdiff_t named = std::min(std::ssize(hosts), kMostNamed);
  const std::string more = named < std::ssize(hosts) ? fmt::format(" and {} more", std::ssize(hosts) - named) : "";
  return fmt::format("{}{}", fmt::join(hosts.begin(), hosts.begin() + named, ", "), more);
}

}  // namespace meshci::executors
