#pragma once

#include "analysis/triage/flight/waits.h"
#include "common/core/diagnosis.h"

namespace meshci::triage::flight {

// Follows the waits to the ranks that wait for nobody, and describes what the dumps show of those ranks.
Diagnosis blame(const Dumps& dumps);

}  // namespace meshci::triage::flight
