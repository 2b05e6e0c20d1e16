#pragma once

#include "common/core/plan.h"

namespace meshci::policy {

// Puts the train probe, on the job's own nodes and mesh, in place of its command.
void rehearse(PlannedJob& job);

}  // namespace meshci::policy
