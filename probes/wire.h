// Numbers as the store and safetensors both write them: eight bytes, lowest first.
#pragma once

#include <cassert>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace meshci::probes {

inline constexpr std::size_t kNumberSize = 8;

inline std::string encode_number(std::uint64_t number) {
  std::string bytes;
  for (std::size_t i = 0; i < kNumberSize; ++i) bytes += static_cast<char>(number >> (8 * i));
  return bytes;
}

inline std::uint64_t decode_number(std::string_view bytes) {
  assert(bytes.size() == kNumberSize);
  std::uint64_t number = 0;
  for (std::size_t i = 0; i < kNumberSize; ++i) number |= std::uint64_t{static_cast<std::uint8_t>(bytes[i])} << (8 * i);
  return number;
}

}  // namespace meshci::probes
