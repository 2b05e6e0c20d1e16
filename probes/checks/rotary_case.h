// One head of rotary attention over a long context, and a head of logits above it. Both give tokens x vocabulary.
#pragma once

#include "probes/device/backend.h"

namespace meshci::probes {

// Computes the logits on the host, in double precision.
Buffer rotary_reference(Backend& backend);
// Computes the logits on the back end in fp32, with frequencies that were rounded to the given dtype.
Buffer rotary_logits(Backend& backend, DType frequencies);

}  // namespace meshci::probes
