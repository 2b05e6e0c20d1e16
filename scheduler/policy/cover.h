#pragma once

// The cheapest jobs that between them run all of a change.

#include <cstddef>
#include <set>
#include <vector>

namespace meshci::policy {

struct CoverCandidate {
  double cost = 0;
  std::vector<std::size_t> parts;  // Those of the change that it runs.
};

// Returns the indices of candidates that have every part which any has. The search for the cheapest such set has a
// limit, after which the best so far stands, and that is never worse than a greedy choice.
std::set<std::size_t> cheapest_cover(const std::vector<CoverCandidate>& candidates);

}  // namespace meshci::policy
