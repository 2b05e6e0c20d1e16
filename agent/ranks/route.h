#pragma once

#include <string>

#include "common/core/launch.h"

namespace meshci::agent {

// Returns the address by which the other nodes reach this one. Every node's card must exist.
//
// That is usually `own_name`. But Debian and Ubuntu resolve a host's own name to 127.0.1.1, and some images not at all,
// so that a program which listens on it is out of reach. It is then the address from which this node reaches another,
// and the launch gets that interface as GLOO_SOCKET_IFNAME, unless the job sets its own.
std::string choose_own_address(Launch& launch, const AttemptDir& dir, int node, const std::string& own_name);

}  // namespace meshci::agent
