#pragma once

#include "common/core/slurm_settings.h"
#include "recipes/fields.h"

namespace meshci::recipes {

// The keys that only a Slurm cluster has.
SlurmSettings read_slurm_settings(Fields& cluster);

}  // namespace meshci::recipes
