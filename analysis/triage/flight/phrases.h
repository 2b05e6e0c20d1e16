#pragma once

// These functions write the phrases of a summary and its evidence. Each comment shows an example.

#include <string>
#include <vector>

#include "analysis/triage/flight/waits.h"
#include "common/core/diagnosis.h"

namespace meshci::triage::flight {

// "rank 2", or "ranks 0-3, 9". A long list is cut.
std::string ranks_phrase(std::vector<int> ranks);

// "all_reduce of Float[1024]"
std::string call_phrase(const Operation& operation);

// "#8 in group 0 (default_pg)"
std::string place_phrase(const Dump& dump, const Operation& operation);

// ", called at train.py:50 in main", or nothing.
std::string site_phrase(const Operation& operation);

// This joins the three above.
std::string operation_phrase(const Dump& dump, const Operation& operation);

// "ranks 0-1 wait in all_reduce ..."
std::string wait_phrase(const Dumps& dumps, const Wait& wait);

// A dump has no line numbers, so its evidence begins with the file's name.
Evidence evidence_from(const Dump& dump, const std::string& text);

// Says which ranks wait, in which operation, and for whom.
Evidence evidence_of(const Dumps& dumps, const Wait& wait);

}  // namespace meshci::triage::flight
