#pragma once

#include <string_view>

#include "core/error.h"
#include "triage/flight/document.h"

namespace meshci::triage::flight {

// Reads JSON within the limits of document.h. An error has only its message.
Result<Document> read_json(std::string_view bytes);

}  // namespace meshci::triage::flight
