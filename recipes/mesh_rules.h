#pragma once

#include "common/core/mesh.h"

namespace meshci::recipes {

extern const MeshRules kAutomodelMeshRules;
extern const MeshRules kTorchtitanMeshRules;

}  // namespace meshci::recipes
