// The ep-parity probe: a layer whose experts are spread over the ranks must give what one rank gives.
#pragma once

#include <optional>
#include <string>

#include "probes/checks/expert_parallel.h"
#include "probes/checks/report.h"

namespace meshci::probes {

struct EpParityOptions {
  DType dtype = DType::f32;
  EpInjection inject;
  // Where rank 0 writes the inputs and the results, as safetensors.
  std::optional<std::string> dump;
};

Report probe_ep_parity(Backend& backend, const EpParityOptions& options);

// Judges what another program computed in `dtype`. It may have left out gradients.
Report judge_moe_result(const MoeCase& moe, const MoeResult<float>& result, DType dtype);

// Leaves out whatever `result` lacks.
void write_moe(const std::string& path, const MoeCase& moe, const MoeResult<float>& result);

}  // namespace meshci::probes
