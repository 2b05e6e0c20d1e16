#pragma once

// This stage chooses the root cause among the clues of one episode.

#include "analysis/triage/cause/episode.h"

namespace meshci::triage {

// Returns the clue that the others follow from, or null. `is_timed` is true in a pipeline, where clues have times.
const Clue* root_cause(const Episode& episode, bool is_timed);

// Returns whether two failures are so close that their order means nothing.
bool is_same_moment(const Clue& earlier, const Clue& later, bool is_timed);

}  // namespace meshci::triage
