#pragma once

#include "analysis/triage/scan/clue.h"
#include "analysis/triage/scan/settings.h"
#include "common/core/diagnosis.h"

namespace meshci::triage {

// Adds the numbers, the step and the phase to the diagnosis of an out-of-memory error. For device memory it also writes
// the summary, and advises only remedies that neither `settings` nor the traceback shows to be on.
void explain_oom(const Clue& clue, const Settings& settings, Diagnosis& diagnosis);

}  // namespace meshci::triage
