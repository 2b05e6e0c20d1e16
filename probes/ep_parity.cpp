#include "probes/ep_parity.h"

#include <limits>

#include "probes/moe_case.h"
#include "probes/moe_reference.h"
#include "probes/safetensors.h"

namespace meshci::probes {
namespace {

void dump(const std::string& path, const MoeCase& moe, const std::vector<float>& output) {
  const auto [tokens, width, inner, experts, top_k] = moe.shape;
  write_safetensors(path, {
                              {"hidden", {tokens, width}, moe.hidden},
                              {"router_indices", {tokens, top_k}, moe.router_indices},
                              {"router_probs", {tokens, top_k}, moe.router_probs},
                              {"gate_up_proj", {experts, width, 2 * inner}, moe.gate_up_proj},
                              {"gate_up_proj_bias", {experts, 2 * inner}, moe.gate_up_proj_bias},
                              {"down_proj", {experts, inner, width}, moe.down_proj},
                              {"down_proj_bias", {experts, width}, moe.down_proj_bias},
                              {"output", {tokens, width}, output},
                          });
}

}  // namespace

std::optional<Parity> measure_ep_parity(Backend& backend, const EpParityOptions& options) {
  const MoeCase moe = make_moe_case(backend.world_size());
  const std::vector<float> output = expert_parallel_output(backend, moe, options.inject);
  const std::vector<float> guard = expert_parallel_output(backend, moe, Fault::unweighted_down_bias);
  if (backend.rank() != 0) return std::nullopt;

  if (options.dump) dump(*options.dump, moe, output);
  const std::vector<double> reference = reference_output(moe);
  // An output passes through three sums: the two products and the combine.
  const std::size_t terms = moe.shape.width + moe.shape.inner + moe.shape.top_k;
  return Parity{.max_err = max_error(output, reference),
                .tolerance = rounding_tolerance(std::numeric_limits<float>::epsilon(), terms, kOutputBound),
                .guard_err = max_error(guard, reference)};
}

}  // namespace meshci::probes
