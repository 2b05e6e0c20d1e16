#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/pipeline.h"

namespace meshci::scheduler {

// Who holds the virtual nodes of the local clusters, and this machine's GPUs.
class Occupancy {
 public:
  explicit Occupancy(std::vector<std::string> gpus);

  // A cluster belongs to its project: two projects may each have a `local`.
  void hold(const std::string& project, const Cluster& cluster, const Placement& placement);

  // Takes the first free nodes and the least used GPUs, or nothing if too few nodes are free.
  std::optional<Placement> place(const std::string& project, const Cluster& cluster, const PlannedJob& job);

  // Whether another rank, of this placement or any other, is on one of its GPUs.
  bool shares_gpus(const Placement& placement) const;

 private:
  std::vector<std::string> gpus_;
  std::map<std::string, int> ranks_on_gpu_;
  std::map<std::pair<std::string, std::string>, std::set<std::string>> busy_hosts_;
};

}  // namespace meshci::scheduler
