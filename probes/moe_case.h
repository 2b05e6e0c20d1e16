// The seeded inputs of one mixture-of-experts layer (that of gpt-oss), and their places on the ranks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "probes/routing.h"

namespace meshci::probes {

inline constexpr float kSwigluAlpha = 1.702F;
inline constexpr float kSwigluLimit = 7.0F;
// The inputs are scaled so that no output is larger than this.
inline constexpr double kOutputBound = 4.0;

struct MoeShape {
  std::size_t tokens = 0;
  std::size_t width = 0;
  std::size_t inner = 0;
  std::size_t experts = 0;
  std::size_t top_k = 0;
};

// Tokens that are dispatched together.
struct Batch {
  std::vector<Range> tokens_of_rank;
};

struct MoeCase {
  MoeShape shape;
  std::vector<Range> experts_of_rank;
  std::vector<Batch> batches;

  std::vector<float> hidden;                 // tokens x width
  std::vector<std::int32_t> router_indices;  // tokens x top_k
  std::vector<float> router_probs;           // tokens x top_k
  std::vector<float> gate_up_proj;           // experts x width x 2 inner
  std::vector<float> gate_up_proj_bias;      // experts x 2 inner
  std::vector<float> down_proj;              // experts x inner x width
  std::vector<float> down_proj_bias;         // experts x width
};

// Gives the same bits on every platform. One expert gets no token at all, and there are two batches.
// In the first, every rank sends and receives, so that no device goes unchecked.
// In the second, if there are two ranks or more, rank 0 has no tokens to send and the last rank gets none.
MoeCase make_moe_case(std::size_t world_size);

}  // namespace meshci::probes
