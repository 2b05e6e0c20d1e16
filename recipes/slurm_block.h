#pragma once

#include "common/core/remote_settings.h"
#include "recipes/fields.h"

namespace meshci::recipes {

// The keys that only a Slurm cluster has.
RemoteSettings read_slurm_settings(Fields& cluster);

}  // namespace meshci::recipes
