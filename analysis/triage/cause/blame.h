#pragma once

// The stage that reasons over ranks: given the root cause, whose is it?

#include <vector>

#include "analysis/triage/cause/episode.h"

namespace meshci::triage {

struct Blame {
  std::vector<int> ranks;       // Ascending. Empty if the log cannot tell.
  const Clue* shown = nullptr;  // The root cause, or the same failure on the first of `ranks`.
};

Blame blame_for(const Clue& root, const Episode& episode, const Roster& roster);

// The ranks that had exited with code 0 when their peers lost them.
std::vector<int> ranks_that_left(const Clue& lost_peer, const Episode& episode, const Roster& roster);

}  // namespace meshci::triage
