#pragma once

#include "common/core/plan.h"
#include "recipes/project.h"

namespace meshci::operations {

// Finds each job's golden file and reads it now, since a job can write to its checkout. One that is unfit fails the
// job, and does not block it: it has to run for `golden accept` to have anything to replace it with.
void read_goldens(Plan& plan, const recipes::Project& project);

}  // namespace meshci::operations
