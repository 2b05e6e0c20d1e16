#pragma once

#include <string>
#include <string_view>

#include "analysis/triage/scan/clue.h"

namespace meshci::triage {

// The message less all that differs between ranks, hosts, checkouts and nights.
std::string generalised(std::string_view message);

// Whether many different bugs print the same as this clue does.
bool is_generic(const Clue& clue);

// Sixteen hex digits. A generic clue is told from its like by its place in the code, or failing that by `job`.
std::string signature_of(Category category, const Clue& clue, std::string_view job);

}  // namespace meshci::triage
