#pragma once

#include <string>
#include <string_view>

#include "analysis/triage/scan/clue.h"

namespace meshci::triage {

// Returns the message without the parts that differ between ranks, hosts, checkouts and nights.
std::string generalised(std::string_view message);

// Returns whether many different bugs print the same message as this clue.
bool is_generic(const Clue& clue);

// Returns sixteen hex digits. Generic clues are told apart by their place in the code, or failing that by `job`.
std::string signature_of(Category category, const Clue& clue, std::string_view job);

}  // namespace meshci::triage
