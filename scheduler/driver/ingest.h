#pragma once

#include "common/core/launch.h"
#include "common/core/pipeline.h"
#include "store/sql/store.h"

namespace meshci::driver {

struct Ingested {
  std::optional<store::Batch> batch;  // To be stored. Empty if nothing was new.
  bool has_more = false;
};

// Moves a bounded amount of what is new in the spools of a job's last attempt, and in its batch job's output, into its
// log. Until the batch is stored, another call does the same again.
Ingested ingest(const store::Store& store, const Pipeline& pipeline, const Job& job, const AttemptDir& dir, Time now);

}  // namespace meshci::driver
