#pragma once

// From the arguments, and the files that they name, to a probe that is ready to run.

#include <functional>
#include <string>

#include "probes/checks/moe_case.h"
#include "probes/checks/report.h"
#include "probes/program/arguments.h"

namespace meshci::probes {

using Task = std::function<Report(Backend&)>;

OrBadInput<Task> prepare_task(const Arguments& arguments, std::size_t world_size);

// moe_files.cpp: The files through which ep-parity checks another program. Faults are Refusals.

// It has no places on ranks. Without `output_grad` in the file, that is zero.
MoeCase read_moe_inputs(const std::string& path);

struct MoeCandidate {
  MoeResult<float> result;
  DType dtype;  // In which the output was stored.
};

MoeCandidate read_moe_candidate(const std::string& path, const MoeCase& moe, const std::string& inputs_path);

}  // namespace meshci::probes
