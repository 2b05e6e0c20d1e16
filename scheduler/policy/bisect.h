#pragma once

// The next candidates of a bisection, as a pure function of what has been seen. So a restarted bisection goes on
// as it would have.

#include <set>
#include <vector>

#include "scheduler/policy/commit_verdicts.h"

namespace meshci::policy {

// With n candidates, the ancestry takes n * n bits.
constexpr std::size_t kMostCandidates = 20'000;

// Each candidate's parents, which come before it. A list of values is a history without merges. A candidate that has
// none and is not the first is where a merged branch had forked, before the older end.
using Parents = std::vector<std::vector<std::size_t>>;

struct Search {
  // It is `inconclusive` if an end is not as good or bad as the user said, or if luck cannot be ruled out.
  BisectionStatus status = BisectionStatus::running;
  std::vector<std::size_t> suspects;  // Ascending. Once it is found, the culprit alone.
  std::vector<std::size_t> to_start;
  std::vector<std::size_t> to_stop;  // These are running, but their results no longer matter.
};

// The `likely` candidates are tried first. That changes only the order: a wrong guess costs a few more runs, and clears
// nobody.
Search search(const Parents& parents, const Judgement& judgement, bool finds_fix, const std::set<std::size_t>& running,
              int parallel, const std::set<std::size_t>& likely = {});

// confirmation.cpp: Whether a commit and its parent really differ. A culprit is wrongly named only if the two fail
// equally often, whatever that rate is. So both are run again until luck can hardly explain their difference.

// Fisher's exact test, one-sided: the chance that `worse` gets this many of the two's bad runs, or more, if they are
// alike.
double chance_of_luck(Tally worse, Tally better);

struct Confirmation {
  std::vector<std::size_t> to_repeat;  // Those with the fewest runs. It is empty once the difference is shown.
  bool is_given_up = false;            // No difference has been shown, and the candidates have had all their runs.
};

// Compares the first candidate that has the change with each of those before it that lack it.
Confirmation confirm(const Judgement& judgement, std::size_t first, const std::set<std::size_t>& before,
                     bool finds_fix);

}  // namespace meshci::policy
