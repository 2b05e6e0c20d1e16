#pragma once

#include "common/core/launch.h"
#include "common/core/pipeline.h"
#include "store/sql/store.h"

namespace meshci::driver {

enum class Agents { in_charge, need_force };

// For a job's last attempt, just after its spools were read to their ends. If it seems to hang, this asks its agents
// for evidence, and on a later call orders them to stop it, unless that evidence shows work.
Agents watch_for_hang(store::Store& store, const Job& job, const AttemptDir& dir, Time now);

}  // namespace meshci::driver
