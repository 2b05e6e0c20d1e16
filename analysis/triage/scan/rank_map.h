#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/triage/scan/prefixes.h"

namespace meshci::triage {

// Who is who in a job, gathered from all over its log: one line gives a pid's rank, another a rank's host.
class Roster {
 public:
  Roster() = default;
  // In a pipeline nothing need be gathered.
  Roster(int nodes, int ranks_per_node, std::vector<std::string> hosts);

  void add_line(const Unprefixed& line);
  void add_process(const Origin& process);
  // srun's tasks are then nodes, not ranks.
  void note_launcher() { has_launcher_ = true; }

  std::optional<int> rank_of(const Origin& origin) const;
  std::optional<std::string> host_of(int rank) const;
  std::optional<std::string> host_of(const Origin& origin) const;
  // As the log states it, or else as far as its ranks go.
  int world_size() const { return world_size_ > 0 ? world_size_ : highest_rank_ + 1; }
  bool knows_of(int rank) const { return rank < world_size_ || processes_.contains(rank); }
  bool is_given() const { return ranks_per_node_ > 0; }

 private:
  bool tasks_are_ranks() const;
  std::optional<int> rank_by_likeness(const Origin& origin) const;

  int ranks_per_node_ = 0;
  std::vector<std::string> given_hosts_;
  int world_size_ = 0;
  int highest_rank_ = -1;
  int highest_task_ = -1;
  bool has_launcher_ = false;
  std::map<int, Origin> processes_;  // By rank.
  std::map<int, int> group_sizes_;   // By rank: of the communicator that told of it.
  std::map<int, std::string> task_hosts_;
  std::set<std::string> hosts_;
};

}  // namespace meshci::triage
