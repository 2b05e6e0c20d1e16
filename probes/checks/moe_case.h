#pragma once

// The seeded inputs of one mixture-of-experts layer (that of gpt-oss), and their places on the ranks.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "probes/device/dtype.h"
#include "probes/model/experts.h"
#include "probes/model/routing.h"

namespace meshci::probes {

// The seeded inputs are scaled so that no output is larger than this.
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

  std::vector<float> hidden;
  std::vector<std::int32_t> router_indices;
  std::vector<float> router_probs;
  std::vector<float> gate_up_proj;
  std::vector<float> gate_up_proj_bias;
  std::vector<float> down_proj;
  std::vector<float> down_proj_bias;
  // The gradient that the backward pass starts from.
  std::vector<float> output_grad;
};

// One of the layer's inputs that has a gradient.
struct MoeInput {
  std::string_view name;
  std::vector<float> MoeCase::* values;
  std::vector<std::size_t> shape;
};

// The first two inputs have a row for each token, and the rest have one for each expert.
inline constexpr std::size_t kMoeInputs = 6;
inline constexpr std::size_t kMoeInputsByToken = 2;
std::array<MoeInput, kMoeInputs> inputs_of(const MoeShape& shape);

template <typename T>
struct MoeResult {
  std::vector<T> output;
  // They are in the order of `inputs_of`. One that was not computed is empty.
  std::array<std::vector<T>, kMoeInputs> grads;
};

// Gives the same bits on every platform, all of which `dtype` can hold. One expert gets no token at all, and there are
// two batches. In the first, every rank sends and receives, so that no device goes unchecked.
// In the second, if there are two ranks or more, rank 0 has no tokens to send and the last rank gets none.
MoeCase make_moe_case(std::size_t world_size, DType dtype);

// moe_reference.cpp: Computes the layer on one rank that holds every expert. It works token by token in double
// precision and uses no back end, so that a faulty kernel cannot spoil both sides of a comparison alike.

MoeResult<double> reference_result(const MoeCase& moe, DownBias down_bias = DownBias::weighted);

// Returns one expert's output for one row, before it is scaled by the router's probability.
std::vector<double> expert_output(const MoeCase& moe, std::span<const float> x, std::size_t expert);

// Returns how near the token's activations come to a clamp, in any of its experts.
double distance_to_clamp(const MoeCase& moe, std::size_t token);

}  // namespace meshci::probes
