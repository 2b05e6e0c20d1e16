#pragma once

#include "core/cluster.h"
#include "core/recipe.h"

namespace meshci::driver {

// What a job inherits of the caller's environment: what programs need to run, and what the cluster's `pass_env` names.
// Everything else, tokens above all, stays out of jobs and so out of their logs.
Variables inherited_variables(const Variables& caller, const Cluster& cluster);

}  // namespace meshci::driver
