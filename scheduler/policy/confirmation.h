#pragma once

// Whether a commit and its parent really differ. A culprit is wrongly named only if the two fail equally often,
// whatever that rate is. So both are run again until luck can hardly explain their difference.

#include <set>
#include <vector>

#include "scheduler/policy/commit_verdicts.h"

namespace meshci::policy {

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
