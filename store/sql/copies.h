#pragma once

// A copy of a state directory knows the keys of the original's attempts, and the folders of its pipelines. With those
// it could kill the original's jobs, start them twice or delete their files.

#include <optional>
#include <string>

#include "store/sql/database.h"
#include "store/sql/state_dir.h"

namespace meshci::store {

// Marks all that is unfinished as cancelled, and touches no job.
void end_unfinished(const Database& database, Time now);

// Notes where the state directory is. If it was elsewhere, and that one is still there, this is a copy: it ends its
// unfinished pipelines, and remembers whose its pipelines are. One that has only been moved carries on.
void note_location(const Database& database, const StateDir& state, Time now);

// The state directory whose pipeline this is, unless it is this one's own.
std::optional<std::string> original_of(const Database& database, std::int64_t pipeline_id);

}  // namespace meshci::store
