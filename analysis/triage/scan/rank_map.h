#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analysis/triage/scan/prefixes.h"

namespace meshci::triage {

// Maps a job's ranks to tasks, pids and hosts. The facts are gathered from all over a log: one line gives a pid's rank,
// and another a rank's host.
class RankMap {
 public:
  RankMap() = default;
  // In a pipeline the layout is known, so nothing need be gathered.
  RankMap(int nodes, int ranks_per_node, std::vector<std::string> hosts);

  void add_line(const Unprefixed& line);
  void add_process(const Origin& process);
  // Notes that a launcher is in use, so that srun's tasks are nodes and not ranks.
  void note_launcher() { has_launcher_ = true; }
  // Notes the processes that wrote a job's files. A rank whose file is empty is known from nothing else.
  void note_writers(const std::vector<Origin>& writers);

  std::optional<int> rank_of(const Origin& origin) const;
  std::optional<std::string> host_of(int rank) const;
  std::optional<std::string> host_of(const Origin& origin) const;
  // Returns the size that the log states, or else one more than its highest rank.
  int world_size() const { return std::max(fewest_ranks_, world_size_ > 0 ? world_size_ : highest_rank_ + 1); }
  bool knows_of(int rank) const { return rank < std::max(world_size_, fewest_ranks_) || processes_.contains(rank); }
  bool is_pipeline() const { return ranks_per_node_ > 0; }

 private:
  bool tasks_are_ranks() const;
  std::optional<int> rank_by_match(const Origin& origin) const;

  int ranks_per_node_ = 0;
  std::vector<std::string> given_hosts_;
  int world_size_ = 0;
  int fewest_ranks_ = 0;
  int highest_rank_ = -1;
  int highest_task_ = -1;
  bool has_launcher_ = false;
  std::map<int, Origin> processes_;  // By rank.
  std::map<int, int> group_sizes_;   // By rank, the size of the NCCL communicator that reported it.
  std::map<int, std::string> task_hosts_;
  std::set<std::string> hosts_;
};

}  // namespace meshci::triage
