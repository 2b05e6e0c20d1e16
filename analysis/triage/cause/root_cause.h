#pragma once

// The stage that weighs the clues of one episode against each other.

#include "analysis/triage/cause/episode.h"

namespace meshci::triage {

// The clue that the others follow from, or null if there is none. Only in a pipeline do clues have times.
const Clue* root_cause(const Episode& episode, bool is_timed);

// Whether two failures are so close that their order means nothing.
bool is_same_moment(const Clue& earlier, const Clue& later, bool is_timed);

}  // namespace meshci::triage
