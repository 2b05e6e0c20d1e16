#pragma once

#include <vector>

#include "analysis/triage/rules/rules.h"
#include "analysis/triage/scan/clue.h"

namespace meshci::triage {

// Returns the exits that a rule of Role::exit found in a line. `printer` is the launcher or shell that printed it.
std::vector<Clue> exits_in(const Match& match, const Origin& printer, bool in_pipeline);

}  // namespace meshci::triage
