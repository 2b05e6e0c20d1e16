#pragma once

#include "core/plan.h"

namespace meshci::scheduler {

// Puts the train probe, on the job's own nodes and mesh, in place of its command.
void rehearse(PlannedJob& job);

}  // namespace meshci::scheduler
