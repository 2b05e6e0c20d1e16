#pragma once

#include <functional>
#include <vector>

#include "analysis/triage/scan/settings.h"
#include "common/core/ledger.h"

namespace meshci::triage {

// The incidents of a history that is in order of positions, as they stand at position `now`. New ones come first,
// and then those that hit the most jobs. If the history follows a ledger, those that were fixed before it are lacking.
std::vector<Incident> incidents_in(const std::vector<JobOutcome>& history, std::int64_t now,
                                   const Ledger& earlier = {});

void sort_incidents(std::vector<Incident>& incidents);  // Into that order.

Ledger ledger_after(const std::vector<JobOutcome>& history, std::int64_t now, const Ledger& earlier);

// Fills in an incident's shared_settings. `settings_of` is slow, and is asked only where it can tell something.
void find_shared_settings(Incident& incident, const std::vector<JobOutcome>& history,
                          const std::function<const Settings&(std::int64_t job_id)>& settings_of);

}  // namespace meshci::triage
