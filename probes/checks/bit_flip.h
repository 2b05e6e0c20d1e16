#pragma once

#include <algorithm>
#include <cmath>

#include "probes/device/arrays.h"

namespace meshci::probes {

// Injects silent corruption: flips one bit, numbered as in fp32, of the largest value in `buffer`.
inline void flip_bit(Backend& backend, const Buffer& buffer, unsigned bit) {
  std::vector<float> values = download(backend, buffer);
  float& largest = *std::ranges::max_element(values, {}, [](float value) { return std::abs(value); });
  largest = same_bits<float>(same_bits<std::uint32_t>(largest) ^ (1U << bit));
  backend.copy(buffer, upload(backend, values, buffer.columns, buffer.dtype));
}

}  // namespace meshci::probes
