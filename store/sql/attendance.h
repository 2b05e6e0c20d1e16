#pragma once

// Who is waiting for which pipeline. A pipeline's queued jobs start only while someone is, so that a new run never has
// to sit through the rest of one that was killed.

#include <cstdint>

#include "common/platform/descriptor.h"
#include "store/sql/state_dir.h"

namespace meshci::store {

// Lasts until the descriptor closes, as it does when its process dies. Any number may attend one pipeline.
platform::Descriptor attend(const StateDir& state, std::int64_t pipeline_id);

bool is_attended(const StateDir& state, std::int64_t pipeline_id);

}  // namespace meshci::store
