#pragma once

// This stage finds the ranks that the root cause belongs to.

#include <vector>

#include "analysis/triage/cause/episode.h"

namespace meshci::triage {

struct Blame {
  std::vector<int> ranks;       // These are sorted, and empty if the log cannot tell.
  const Clue* shown = nullptr;  // The root cause, or the same failure on the first of `ranks`.
};

Blame blame_for(const Clue& root, const Episode& episode, const RankMap& rank_map);

// Returns the ranks that had exited with code 0 when their peers lost them.
std::vector<int> ranks_that_left(const Clue& lost_peer, const Episode& episode, const RankMap& rank_map);

}  // namespace meshci::triage
