// The memory probe: real training steps of one rank's part of a model, with every allocation counted.
//
// The rank stands alone in the mesh (see StandalonePlace). So one device can measure a job of any size, and a request
// that fails on one rank leaves no other waiting.
#pragma once

#include <optional>

#include "probes/checks/report.h"
#include "probes/model/transformer.h"

namespace meshci::probes {

struct MemoryOptions {
  ModelSizes sizes;
  Method method;
  Mesh mesh;
  // If it is unset, the budget is this rank's share of the free memory.
  std::optional<double> budget_gib;
};

// Rounds the sequence and kv_heads up to what the mesh can cut, as frameworks pad and repeat them.
OrBadInput<ModelSizes> fit_to_mesh(ModelSizes sizes, const Mesh& mesh);

Report probe_memory(Backend& backend, const MemoryOptions& options);

}  // namespace meshci::probes
