// The case's layer, forward and backward, with its experts spread over the ranks.
#pragma once

#include <vector>

#include "probes/checks/moe_case.h"
#include "probes/device/backend.h"

namespace meshci::probes {

enum class EpFault {
  none,
  unweighted_down_bias,  // On every rank.
  wrong_expert,          // The rank sends one of its tokens astray.
  bit_flip,              // In one value that the rank's experts computed.
};

struct EpInjection {
  EpFault fault = EpFault::none;
  std::size_t rank = 0;
};

struct EpRun {
  MoeResult<float> result;
  // How far each rank's experts were from right, on the rows that they were given. Infinite if a row was no token's.
  std::vector<double> expert_err_of_rank;
};

// Every rank must call it. Only rank 0 gets anything.
EpRun run_expert_parallel(Backend& backend, const MoeCase& moe, DType dtype, const EpInjection& inject);

}  // namespace meshci::probes
