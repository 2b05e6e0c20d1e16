// The ep-parity probe: a layer whose experts are spread over the ranks must give what one rank gives.
#pragma once

#include <optional>
#include <string>

#include "probes/backend.h"
#include "probes/expert_parallel.h"
#include "probes/verdict.h"

namespace meshci::probes {

struct EpParityOptions {
  Fault inject = Fault::none;
  // Where rank 0 writes the inputs and the output, as safetensors.
  std::optional<std::string> dump;
};

// Every rank must call it. Only rank 0 gets a result.
std::optional<Parity> measure_ep_parity(Backend& backend, const EpParityOptions& options);

}  // namespace meshci::probes
