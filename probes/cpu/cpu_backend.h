#pragma once

#include <chrono>
#include <memory>

#include "probes/backend.h"
#include "probes/launch.h"

namespace meshci::probes {

// Kernels by Eigen, collectives by Gloo. Returns once every rank is connected; a lone rank opens no socket.
// Each wait for a peer, now or later, throws after `timeout`.
std::unique_ptr<Backend> make_cpu_backend(const Launch& launch, std::chrono::milliseconds timeout);

}  // namespace meshci::probes
