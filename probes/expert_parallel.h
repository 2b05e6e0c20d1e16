// The layer's forward pass with its experts spread over the ranks: dispatch, experts, combine.
#pragma once

#include <vector>

#include "probes/backend.h"
#include "probes/moe_case.h"

namespace meshci::probes {

enum class Fault {
  none,
  // The down bias is added without the router's probability, so a token gets top_k biases where it should get one.
  unweighted_down_bias,
};

// Every rank must call it. Rank 0 gets the output of all tokens (tokens x width); the others get nothing.
std::vector<float> expert_parallel_output(Backend& backend, const MoeCase& moe, Fault fault);

}  // namespace meshci::probes
