#pragma once

// This stage separates the errors with which a job ended, its last episode, from those that it recovered from.

#include <vector>

#include "analysis/triage/scan/clue.h"
#include "analysis/triage/scan/scanner.h"

namespace meshci::triage {

struct Episode {
  std::vector<Clue> clues;     // They are earliest first, with ranks filled in, and empty if the job seems healthy.
  std::vector<Clue> survived;  // The clues that the job recovered from, in the same form.
};

Episode last_episode(std::vector<Clue> clues, const ScannedLog& scanned);

// Returns how many ordinary lines the job printed between two clues.
inline std::int64_t lines_between(const Clue& earlier, const Clue& later) {
  return later.first.ordinary_lines - earlier.last.ordinary_lines;
}

}  // namespace meshci::triage
