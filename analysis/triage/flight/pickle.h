#pragma once

#include <string_view>

#include "analysis/triage/flight/document.h"
#include "common/core/error.h"

namespace meshci::triage::flight {

// Reads a pickle of protocol 2 to 5 that holds only plain data. Tuples and sets become lists, and bytes become text.
// It refuses every opcode that imports, constructs or calls, and data that is too large or too deep once what the
// pickle shares is counted at each use. An error has only its message.
Result<Document> read_pickle(std::string_view bytes);

}  // namespace meshci::triage::flight
