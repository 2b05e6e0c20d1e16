#pragma once

#include "common/core/cluster.h"
#include "common/core/recipe.h"

namespace meshci::workspace {

// What a job inherits of the caller's environment: what programs need to run, and what the cluster's `pass_env` names.
// Everything else, tokens above all, stays out of jobs and so out of their logs. A pull request gets no token that
// `pass_env` does not name, even one such as TORCH_HUB_TOKEN.
Variables inherited_variables(const Variables& caller, const Cluster& cluster);

}  // namespace meshci::workspace
