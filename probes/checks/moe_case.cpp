#include "probes/checks/moe_case.h"

#include <algorithm>
#include <random>

namespace meshci::probes {
namespace {

constexpr std::uint32_t kSeed = 1;
constexpr std::size_t kEmptyExpert = 1;

// The standard fixes this engine's output but not its distributions', so values are made from the raw bits.
using Random = std::mt19937;

// The values are uniform in [-bound, bound). `bound` is a power of two, so nothing here rounds.
std::vector<float> uniform(Random& random, std::size_t count, float bound) {
  std::vector<float> values(count);
  for (float& value : values) value = (static_cast<float>(random() >> 8U) * 0x1p-23F - 1) * bound;
  return values;
}

// Sends each of `tokens` more tokens to two of the experts below `experts`.
void route(Random& random, std::size_t tokens, std::size_t experts, MoeCase& moe) {
  std::vector<std::int32_t> open;
  for (std::size_t expert = 0; expert < experts; ++expert) {
    if (expert != kEmptyExpert) open.push_back(static_cast<std::int32_t>(expert));
  }
  for (std::size_t token = 0; token < tokens; ++token) {
    // The first choice goes round the experts in turn, so that no other expert is left empty by chance.
    const std::size_t first = token % open.size();
    const std::size_t second = (first + 1 + random() % (open.size() - 1)) % open.size();
    const float probability = static_cast<float>(32 + random() % 193) / 256;
    moe.router_indices.insert(moe.router_indices.end(), {open[first], open[second]});
    moe.router_probs.insert(moe.router_probs.end(), {probability, 1 - probability});
  }
}

// The gradient jumps at a clamp, where a rounding error can make a right answer look wrong. So tokens near a clamp get
// a zero output gradient.
void zero_grads_near_clamps(MoeCase& moe, DType dtype) {
  const double margin = std::max(1e-3, 12 * epsilon_of(dtype));
  for (std::size_t token = 0; token < moe.shape.tokens; ++token) {
    if (distance_to_clamp(moe, token) > margin) continue;
    std::ranges::fill(std::span(moe.output_grad).subspan(token * moe.shape.width, moe.shape.width), 0.F);
  }
}

}  // namespace

std::array<MoeInput, kMoeInputs> inputs_of(const MoeShape& shape) {
  const auto [tokens, width, inner, experts, top_k] = shape;
  return {{{"hidden", &MoeCase::hidden, {tokens, width}},
           {"router_probs", &MoeCase::router_probs, {tokens, top_k}},
           {"gate_up_proj", &MoeCase::gate_up_proj, {experts, width, 2 * inner}},
           {"gate_up_proj_bias", &MoeCase::gate_up_proj_bias, {experts, 2 * inner}},
           {"down_proj", &MoeCase::down_proj, {experts, inner, width}},
           {"down_proj_bias", &MoeCase::down_proj_bias, {experts, width}}}};
}

MoeCase make_moe_case(std::size_t world_size, DType dtype) {
  const std::size_t experts = std::max<std::size_t>(8, 2 * world_size);
  // The odd token makes the ranks' shares unequal.
  const std::size_t batch = 8 * experts + 1;
  const MoeShape shape{.tokens = 2 * batch, .width = 64, .inner = 48, .experts = experts, .top_k = 2};
  MoeCase moe{.shape = shape, .experts_of_rank = split({0, experts}, world_size)};
  Random random(kSeed);

  moe.batches.push_back({split({0, batch}, world_size)});
  route(random, batch, experts, moe);

  const bool alone = world_size == 1;
  std::vector<Range> holders = split({batch, 2 * batch}, alone ? 1 : world_size - 1);
  if (!alone) holders.insert(holders.begin(), {batch, batch});
  moe.batches.push_back({holders});
  route(random, batch, alone ? experts : moe.experts_of_rank.back().begin, moe);

  // About one activation in a hundred passes the clamp. The down bias is as large as the rest of the output, so that a
  // wrong weight on it cannot hide.
  moe.hidden = uniform(random, shape.tokens * shape.width, 2);
  moe.gate_up_proj = uniform(random, experts * shape.width * 2 * shape.inner, 0.5F);
  moe.gate_up_proj_bias = uniform(random, experts * 2 * shape.inner, 1);
  moe.down_proj = uniform(random, experts * shape.inner * shape.width, 0x1p-6F);
  moe.down_proj_bias = uniform(random, experts * shape.width, 1);
  moe.output_grad = uniform(random, shape.tokens * shape.width, 1);

  for (const MoeInput& input : inputs_of(shape)) {
    for (float& value : moe.*input.values) value = rounded_to(dtype, value);
  }
  for (float& value : moe.output_grad) value = rounded_to(dtype, value);
  zero_grads_near_clamps(moe, dtype);
  return moe;
}

}  // namespace meshci::probes
