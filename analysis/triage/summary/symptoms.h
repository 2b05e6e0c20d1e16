#pragma once

#include <vector>

#include "analysis/triage/cause/episode.h"

namespace meshci::triage {

// What else in the log a reader could take for the cause, one line of each kind, with why it is not.
// `root` is null if there is no failure.
std::vector<Symptom> set_aside(const Clue* root, const Diagnosis& diagnosis, const Episode& episode);

}  // namespace meshci::triage
