#pragma once

#include <vector>

#include "common/core/incident.h"
#include "store/sql/store.h"

namespace meshci::history {

enum class IncidentsOf {
  pipeline,  // The incidents that the pipeline saw or fixed.
  open,      // Those, and any other incident that is not fixed.
  night,     // The incidents that any run since the night before saw or fixed.
  all_time,
};

// Returns the incidents of the pipeline's project and branch, as they stand after it.
std::vector<Incident> incidents_after(const store::Store& store, std::int64_t pipeline_id, IncidentsOf which);

// Returns those that are not fixed, after the branch's newest run of a commit. That may still be running.
std::vector<Incident> open_incidents(const store::Store& store, const std::string& project, const std::string& branch);

// Caches the open incidents once a pipeline's jobs have ended, so that the next pipeline need not read all history.
void keep_ledger(store::Store& store, const Pipeline& pipeline);

}  // namespace meshci::history
