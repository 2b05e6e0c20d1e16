// Runs a MoeCase forward and backward, with its experts spread over the ranks.
#pragma once

#include <vector>

#include "probes/checks/moe_case.h"
#include "probes/device/backend.h"

namespace meshci::probes {

enum class EpFault {
  none,
  unweighted_down_bias,  // It is injected on every rank.
  wrong_expert,          // The rank sends one of its tokens to the wrong expert.
  bit_flip,              // A bit flips in one value that the rank's experts computed.
};

struct EpInjection {
  EpFault fault = EpFault::none;
  std::size_t rank = 0;
};

struct EpRun {
  MoeResult<float> result;
  // The error of each rank's experts on the rows that they received. It is infinite if a row matched no token.
  std::vector<double> expert_err_of_rank;
};

// Every rank must call it. Only rank 0 gets a result.
EpRun run_expert_parallel(Backend& backend, const MoeCase& moe, DType dtype, const EpInjection& inject);

}  // namespace meshci::probes
