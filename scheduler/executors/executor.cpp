#include "scheduler/executors/executor.h"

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

}  // namespace meshci::executors
