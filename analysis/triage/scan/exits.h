#pragma once

#include <vector>

#include "triage/clue.h"
#include "triage/rules.h"

namespace meshci::triage {

// The exits that a rule of Role::exit has found in a line by `printer`, a launcher or a shell.
std::vector<Clue> exits_in(const Match& match, const Origin& printer, bool in_pipeline);

}  // namespace meshci::triage
