// Numbers as the store and safetensors both write them: eight bytes, lowest first.
#pragma once

#include <cassert>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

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

// Values as they lie in memory, for another rank of the same program.
template <typename T>
std::string pack(const std::vector<T>& values) {
  static_assert(std::is_trivially_copyable_v<T>);
  return values.empty() ? "" : std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
}

// The values of all ranks, end to end.
template <typename T>
std::vector<T> unpack(const std::vector<std::string>& packed) {
  std::string bytes;
  for (const std::string& part : packed) bytes += part;
  std::vector<T> values(bytes.size() / sizeof(T));
  if (!values.empty()) std::memcpy(values.data(), bytes.data(), values.size() * sizeof(T));
  return values;
}

}  // namespace meshci::probes
