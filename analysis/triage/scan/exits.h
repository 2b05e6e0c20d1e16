#pragma once

#include <vector>

#include "analysis/triage/rules/rules.h"
#include "analysis/triage/scan/clue.h"

namespace meshci::triage {

// The exits that a rule of Role::exit has found in a line by `printer`, a launcher or a shell.
std::vector<Clue> exits_in(const Match& match, const Origin& printer, bool in_pipeline);

}  // namespace meshci::triage
