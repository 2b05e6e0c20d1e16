// Checks the backward pass against the forward pass alone. A mesh and one rank share their backward pass, so comparing
// those two could not show a wrong one.
#pragma once

#include "probes/model/transformer.h"

namespace meshci::probes {

struct GradientCheck {
  double error = 0;  // The largest over the weights, relative to the slope that a gradient of that size gives.
  double tolerance = 0;
};

// Moves each weight matrix in turn, on this rank alone. `method` must be in fp32.
GradientCheck check_gradients(Backend& backend, const ModelSizes& sizes, const Method& method);

}  // namespace meshci::probes
