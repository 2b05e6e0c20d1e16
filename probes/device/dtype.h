#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <type_traits>

// Marks code that both back ends run.
#ifdef __CUDACC__
#define MESHCI_ANY_DEVICE __host__ __device__
#else
#define MESHCI_ANY_DEVICE
#endif

namespace meshci::probes {

// Kernels compute in fp32 and store f32 or bf16. f16 is only ever read, from users' files.
enum class DType { f32, bf16, f16, i32 };

constexpr std::size_t size_of(DType dtype) { return dtype == DType::bf16 || dtype == DType::f16 ? 2 : 4; }

constexpr std::string_view name_of(DType dtype) {
  constexpr std::string_view kNames[] = {"fp32", "bf16", "fp16", "int32"};
  return kNames[static_cast<int>(dtype)];
}

// Returns the distance from 1 to the next number.
constexpr double epsilon_of(DType dtype) {
  return dtype == DType::bf16 ? 0x1p-7 : dtype == DType::f16 ? 0x1p-10 : 0x1p-23;
}

template <typename T>
constexpr DType dtype_of() {
  static_assert(std::is_same_v<T, float> || std::is_same_v<T, std::int32_t>);
  return std::is_same_v<T, float> ? DType::f32 : DType::i32;
}

// This replaces std::bit_cast, which device code cannot call.
template <typename To, typename From>
MESHCI_ANY_DEVICE inline To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

MESHCI_ANY_DEVICE inline float from_bf16(std::uint16_t bits) { return same_bits<float>(std::uint32_t{bits} << 16U); }

// Rounds to nearest, ties to even.
MESHCI_ANY_DEVICE inline std::uint16_t to_bf16(float value) {
  const auto bits = same_bits<std::uint32_t>(value);
  const bool is_nan = (bits & 0x7FFFFFFFU) > 0x7F800000U;  // Rounding one could carry into its sign.
  return static_cast<std::uint16_t>(is_nan ? 0x7FC0U : (bits + 0x7FFFU + ((bits >> 16U) & 1U)) >> 16U);
}

// This has no branch, so that a loop over it vectorises.
MESHCI_ANY_DEVICE inline float from_f16(std::uint16_t bits) {
  const std::uint32_t magnitude = (bits & 0x7FFFU) << 13U;
  const auto finite = same_bits<std::uint32_t>(same_bits<float>(magnitude) * 0x1p112F);
  const std::uint32_t special = magnitude >= (0x7C00U << 13U) ? 0x7F800000U : 0;
  return same_bits<float>(finite | special | (bits & 0x8000U) << 16U);
}

inline float rounded_to(DType dtype, float value) { return dtype == DType::bf16 ? from_bf16(to_bf16(value)) : value; }

}  // namespace meshci::probes
