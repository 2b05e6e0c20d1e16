#pragma once

#include <memory>

#include "probes/device/backend.h"

namespace meshci::probes {

// This back end runs kernels on threads, products with Eigen and collectives over TCP. Every rank must call it.
std::unique_ptr<Backend> make_cpu_backend(const TcpStore& store);

}  // namespace meshci::probes
