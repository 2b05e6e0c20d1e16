#pragma once

// Where a new pipeline belongs among those of its project and branch. Their positions count from 1 without gaps, in
// the order of their commits, and at one commit in the order in which they were made.

#include <optional>

#include "common/core/pipeline.h"
#include "store/sql/database.h"

namespace meshci::store {

struct Slot {
  std::optional<std::int64_t> before;  // The first run of a later commit. With none, the new pipeline comes last.
  std::optional<Time> committed_at;
};

// It asks git, so call it before the transaction that stores the pipeline.
Slot find_slot(const Database& database, const PipelineHeader& pipeline);

// Gives the stored pipeline `id` its position, and moves those after it up by one.
void take_slot(const Database& database, const PipelineHeader& pipeline, std::int64_t id, const Slot& slot);

}  // namespace meshci::store
