#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace meshci::probes {

enum class DType { f32, i32 };

constexpr std::size_t size_of(DType dtype) { return dtype == DType::f32 ? sizeof(float) : sizeof(std::int32_t); }

template <typename T>
constexpr DType dtype_of() {
  static_assert(std::is_same_v<T, float> || std::is_same_v<T, std::int32_t>);
  return std::is_same_v<T, float> ? DType::f32 : DType::i32;
}

}  // namespace meshci::probes
