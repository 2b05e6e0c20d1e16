#pragma once

#include <vector>

#include "analysis/triage/cause/episode.h"

namespace meshci::triage {

// Lists other errors that a reader could take for the cause, one of each category, with why each is not. `root` is null
// if there is no failure.
std::vector<Symptom> symptoms_of(const Clue* root, const Diagnosis& diagnosis, const Episode& episode);

}  // namespace meshci::triage
