#pragma once

#include "probes/device/backend.h"

namespace meshci::probes {

void multiply_on_cpu(const Product& product, std::size_t threads);

}  // namespace meshci::probes
