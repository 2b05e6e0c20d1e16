#pragma once

#include "common/core/launch.h"
#include "common/core/pipeline.h"
#include "store/sql/store.h"

namespace meshci::driver {

enum class HangAction { none, kill };

// Call this just after the spools of a job's last attempt were read to their ends. If it seems to hang, this asks its
// agents for evidence, and on a later call orders them to stop it, unless that evidence shows work.
HangAction watch_for_hang(store::Store& store, const Job& job, const AttemptDir& dir, Time now);

}  // namespace meshci::driver
