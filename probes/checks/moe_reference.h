// Computes the layer on one rank that holds every expert. It works token by token in double precision and uses no back
// end, so that a faulty kernel cannot spoil both sides of a comparison alike.
#pragma once

#include <span>
#include <vector>

#include "probes/checks/moe_case.h"
#include "probes/model/experts.h"

namespace meshci::probes {

MoeResult<double> reference_result(const MoeCase& moe, DownBias down_bias = DownBias::weighted);

// Returns one expert's output for one row, before it is scaled by the router's probability.
std::vector<double> expert_output(const MoeCase& moe, std::span<const float> x, std::size_t expert);

// Returns how near the token's activations come to a clamp, in any of its experts.
double distance_to_clamp(const MoeCase& moe, std::size_t token);

}  // namespace meshci::probes
