#pragma once

#include <memory>

#include "probes/device/backend.h"

namespace meshci::probes {

// Kernels on threads, products by Eigen, links by Gloo. Every rank must call it.
std::unique_ptr<Backend> make_cpu_backend(const TcpStore& store);

}  // namespace meshci::probes
