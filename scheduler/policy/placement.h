#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/core/pipeline.h"

namespace meshci::policy {

// Who holds each cluster's nodes, and this machine's GPUs.
class Occupancy {
 public:
  explicit Occupancy(std::vector<std::string> gpus) : gpus_(std::move(gpus)) {}

  // A cluster belongs to its project: two projects may each have a `local`.
  void hold(const std::string& project, const Cluster& cluster, int nodes, const Placement& placement);

  // Takes the first free nodes and the least used GPUs, or nothing if too few are free or a cap is reached. For a
  // remote engine, which chooses the hosts itself, it only counts.
  std::optional<Placement> place(const std::string& project, const Cluster& cluster, const JobPlan& job,
                                 std::vector<std::string> avoided);

  // Whether another rank, of this placement or any other, is on one of its GPUs.
  bool shares_gpus(const Placement& placement) const;

 private:
  struct InFlight {
    int jobs = 0;
    int nodes = 0;
    std::set<std::string> hosts;
  };

  void deal_gpus(const JobPlan& job, Placement& placement);

  std::vector<std::string> gpus_;
  std::map<std::string, int> ranks_on_gpu_;
  std::map<std::pair<std::string, std::string>, InFlight> in_flight_;
};

}  // namespace meshci::policy
