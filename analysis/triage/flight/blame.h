#pragma once

#include "core/diagnosis.h"
#include "triage/flight/waits.h"

namespace meshci::triage::flight {

// Follows the waits to the ranks that wait for nobody, and says what the dumps show of those.
Diagnosis blame(const Dumps& dumps);

}  // namespace meshci::triage::flight
