#pragma once

#include <string_view>

#include "analysis/triage/flight/document.h"
#include "common/core/error.h"

namespace meshci::triage::flight {

// Reads JSON within the limits of document.h. An error has only its message.
Result<Document> read_json(std::string_view bytes);

}  // namespace meshci::triage::flight
