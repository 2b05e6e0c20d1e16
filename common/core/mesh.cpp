#include "common/core/mesh.h"

namespace meshci {

std::int64_t Mesh::replica() const { return tp * cp * pp; }

std::int64_t Mesh::dp_on(std::int64_t world) const { return dp.value_or(world / replica()); }

}  // namespace meshci
