// The files through which ep-parity checks another program. Faults are Refusals.
#pragma once

#include <string>

#include "probes/checks/moe_case.h"

namespace meshci::probes {

// It has no places on ranks. Without `output_grad` in the file, that is zero.
MoeCase read_moe_inputs(const std::string& path);

struct MoeCandidate {
  MoeResult<float> result;
  DType dtype;  // In which the output was stored.
};

MoeCandidate read_moe_candidate(const std::string& path, const MoeCase& moe, const std::string& inputs_path);

}  // namespace meshci::probes
