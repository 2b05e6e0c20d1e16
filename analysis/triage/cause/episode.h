#pragma once

// The stage that tells the trouble in which a job ended from the trouble that it got over.

#include <vector>

#include "analysis/triage/scan/clue.h"
#include "analysis/triage/scan/scanner.h"

namespace meshci::triage {

struct Episode {
  std::vector<Clue> clues;     // Earliest first, with their ranks filled in. Empty if the job seems well.
  std::vector<Clue> survived;  // Likewise.
};

Episode last_episode(std::vector<Clue> clues, const Transcript& transcript);

// How many ordinary lines the job printed between two clues.
inline std::int64_t lines_between(const Clue& earlier, const Clue& later) {
  return later.first.ordinary_lines - earlier.last.ordinary_lines;
}

}  // namespace meshci::triage
