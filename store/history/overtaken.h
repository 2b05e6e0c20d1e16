#pragma once

#include "common/core/morning.h"
#include "store/sql/store.h"

namespace meshci::history {

// A slow pipeline, or a retry of an old one, ends after runs of later commits. This makes its news true of the branch
// as it is now: a failure that has passed since counts as fixed, and what else has been undone is left out.
void update_if_overtaken(const store::Store& store, Morning& morning);

}  // namespace meshci::history
