// The loops here are plain, and the compiler vectorises them once for each set of instructions.
#include <algorithm>
#include <array>

#include "probes/cpu/parts.h"

namespace meshci::probes {
namespace {

// Two blocks of fp32 stay in the first cache, and sums over one are short enough for fp32.
constexpr std::size_t kBlock = 2048;
// A block with a logit that is not tame is tried again in parts of this size, so that one mask slows little.
constexpr std::size_t kSmallBlock = 64;

// For x <= 0 this is within 2e-7 of exp(x). Below -87 it gives about 1e-38.
inline float fast_exp(float x) {
  constexpr float kLog2E = 1.44269504F;
  // Adding this rounds to a whole number, which is left in the lowest bits.
  constexpr float kRounder = 0x1.8p23F;
  // log(2) in two parts, of which the first has so few bits that a multiple of it is exact.
  constexpr float kLog2High = 0.693359375F;
  constexpr float kLog2Low = -2.12194440e-4F;

  x = x < -87 ? -87 : x;
  const float shifted = x * kLog2E + kRounder;
  const float twos = shifted - kRounder;
  const float r = x - twos * kLog2High - twos * kLog2Low;
  // Taylor's series, for |r| <= log(2) / 2.
  const float series = 1 + r * (1 + r * (1.F / 2 + r * (1.F / 6 + r * (1.F / 24 + r * (1.F / 120 + r * (1.F / 720))))));
  return same_bits<float>(same_bits<std::uint32_t>(series) + (same_bits<std::uint32_t>(shifted) << 23U));
}

// Returns the columns from `first` as fp32: in the buffer itself if it has that dtype, and otherwise in `room`.
inline const float* as_floats(const Buffer& row, std::size_t first, std::size_t count, float* room) {
  if (row.dtype == DType::f32) return static_cast<const float*>(row.data()) + first;
  const std::uint16_t* const bits = static_cast<const std::uint16_t*>(row.data()) + first;
  if (row.dtype == DType::bf16) {
#pragma omp simd
    for (std::size_t i = 0; i < count; ++i) room[i] = from_bf16(bits[i]);
    return room;
  }
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i) room[i] = from_f16(bits[i]);
  return room;
}

// Only a new largest logit can be the greedy choice, and that is rare enough to search for.
inline std::int64_t greedy_of(const float* logits, std::size_t count, float top, const KlSums::Side& so_far) {
  return top > so_far.top ? std::find(logits, logits + count, top) - logits : 0;
}

// Returns false, having added nothing, if the block is not tame.
inline bool add_tame(const float* a, const float* b, std::size_t count, std::int64_t first, KlSums& sums) {
  float top_a = -HUGE_VALF;
  float top_b = -HUGE_VALF;
  float squares_a = 0;
  float squares_b = 0;
  float dot = 0;
#pragma omp simd reduction(max : top_a, top_b) reduction(+ : squares_a, squares_b, dot)
  for (std::size_t i = 0; i < count; ++i) {
    top_a = top_a > a[i] ? top_a : a[i];
    top_b = top_b > b[i] ? top_b : b[i];
    squares_a += a[i] * a[i];
    squares_b += b[i] * b[i];
    dot += a[i] * b[i];
  }
  if (!(squares_a + squares_b < kTameSquares)) return false;

  float total_a = 0;
  float total_b = 0;
  float gap = 0;
#pragma omp simd reduction(+ : total_a, total_b, gap)
  for (std::size_t i = 0; i < count; ++i) {
    const float x = a[i] - top_a;
    const float y = b[i] - top_b;
    const float weight = fast_exp(x);
    total_a += weight;
    total_b += fast_exp(y);
    gap += weight * (x - y);
  }
  sums.merge({.reference = {top_a, total_a, squares_a, first + greedy_of(a, count, top_a, sums.reference)},
              .candidate = {top_b, total_b, squares_b, first + greedy_of(b, count, top_b, sums.candidate)},
              .gap = gap + total_a * (double{top_a} - top_b),
              .dot = dot});
  return true;
}

inline KlSums sum_row(const Buffer& reference, const Buffer& candidate) {
  alignas(64) std::array<float, kBlock> room_a;
  alignas(64) std::array<float, kBlock> room_b;
  KlSums sums;
  for (std::size_t first = 0; first < reference.columns; first += kBlock) {
    const std::size_t count = std::min(kBlock, reference.columns - first);
    const float* const a = as_floats(reference, first, count, room_a.data());
    const float* const b = as_floats(candidate, first, count, room_b.data());
    const auto column = [&](std::size_t at) { return static_cast<std::int64_t>(first + at); };
    if (add_tame(a, b, count, column(0), sums)) continue;
    for (std::size_t at = 0; at < count; at += kSmallBlock) {
      const std::size_t end = std::min(at + kSmallBlock, count);
      if (add_tame(a + at, b + at, end - at, column(at), sums)) continue;
      for (std::size_t i = at; i < end; ++i) sums.add(column(i), a[i], b[i]);
    }
  }
  return sums;
}

#ifdef __x86_64__
[[gnu::flatten, gnu::target("avx2,fma")]] KlSums sum_row_avx2(const Buffer& reference, const Buffer& candidate) {
  return sum_row(reference, candidate);
}

[[gnu::flatten, gnu::target("avx512f,avx512bw,avx512vl,fma")]] KlSums sum_row_avx512(const Buffer& reference,
                                                                                     const Buffer& candidate) {
  return sum_row(reference, candidate);
}
#endif

}  // namespace

std::vector<Vectors> supported_vectors() {
  std::vector<Vectors> supported{Vectors::baseline};
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) supported.push_back(Vectors::avx2);
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl")) supported.push_back(Vectors::avx512);
#endif
  return supported;
}

KlSums kl_row(const Buffer& reference, const Buffer& candidate, [[maybe_unused]] Vectors vectors) {
#ifdef __x86_64__
  if (vectors == Vectors::avx512) return sum_row_avx512(reference, candidate);
  if (vectors == Vectors::avx2) return sum_row_avx2(reference, candidate);
#endif
  return sum_row(reference, candidate);
}

}  // namespace meshci::probes
