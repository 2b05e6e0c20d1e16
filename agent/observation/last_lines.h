#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "common/core/observations.h"

namespace meshci::agent {

// The global ranks of one node.
struct NodeRanks {
  int first = 0;
  int count = 1;
};

// Remembers what each rank printed last, and when.
class LastLines {
 public:
  using Clock = std::chrono::steady_clock;

  explicit LastLines(NodeRanks ranks = {}) : ranks_(ranks) {}

  // Lines from a launcher come with no rank, and are told apart by the prefixes of torchrun and PyTorch.
  void add(std::optional<int> rank, std::string_view lines, Clock::time_point now);

  // Sets `last_line` and `quiet_s`.
  void fill(RankState& state, Clock::time_point now) const;

 private:
  struct Last {
    std::string text;
    Clock::time_point at;
  };
  std::optional<int> local_rank_of(std::string_view line) const;

  NodeRanks ranks_;
  std::map<std::optional<int>, Last> last_;
};

}  // namespace meshci::agent
