#pragma once

#include <memory>

#include "probes/device/backend.h"
#include "probes/ranks/watchdog.h"

namespace meshci::probes {

// Every rank must call it. Throws if this rank lacks a driver, a library or a GPU of its own.
std::unique_ptr<Backend> open_cuda_backend(const TcpStore& store, const GiveUp& give_up);

}  // namespace meshci::probes
