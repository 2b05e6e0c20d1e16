#pragma once

#include <vector>

#include "common/core/incident.h"
#include "store/sql/store.h"

namespace meshci::history {

enum class IncidentsOf {
  pipeline,  // Those that it saw, or fixed.
  open,      // Those, and any other that is not fixed.
  night,     // Those that it or any run since the night before saw, or fixed.
  all_time,
};

// As they stand after this pipeline, on its project and branch.
std::vector<Incident> incidents_after(const store::Store& store, std::int64_t pipeline_id, IncidentsOf which);

// For a pipeline whose jobs have all ended. The next one's incidents then cost only what that one holds.
void keep_ledger(store::Store& store, const Pipeline& pipeline);

}  // namespace meshci::history
