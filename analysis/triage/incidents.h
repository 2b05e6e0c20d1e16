#pragma once

#include <functional>
#include <vector>

#include "analysis/triage/scan/settings.h"
#include "common/core/incident.h"

namespace meshci::triage {

// Returns the incidents as they stand at position `now`. `history` is in order of position. New incidents come first,
// and then those that hit the most jobs. If the history continues a ledger, incidents fixed before it are left out.
std::vector<Incident> incidents_in(const std::vector<JobOutcome>& history, std::int64_t now,
                                   const Ledger& earlier = {});

void sort_incidents(std::vector<Incident>& incidents);  // Sorts them into the same order.

// Leaves only some jobs in the recoveries, and drops those that then have none.
void keep_jobs(std::vector<Recovery>& recoveries, const std::function<bool(const std::string&)>& is_kept);

bool were_all_removed(const std::vector<Recovery>& recoveries);

Ledger ledger_after(const std::vector<JobOutcome>& history, std::int64_t now, const Ledger& earlier);

// Fills in an incident's shared_settings. `settings_of` is slow, so it is called only when the result can matter.
void find_shared_settings(Incident& incident, const std::vector<JobOutcome>& history,
                          const std::function<const Settings&(std::int64_t job_id)>& settings_of);

}  // namespace meshci::triage
