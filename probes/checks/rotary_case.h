// One head of rotary attention over a long context, and a head of logits above it. Both give tokens x vocabulary.
#pragma once

#include "probes/device/backend.h"

namespace meshci::probes {

// Computed on the host, in double precision.
Buffer rotary_reference(Backend& backend);
// Computed by the back end in fp32, with frequencies that were rounded to that dtype.
Buffer rotary_logits(Backend& backend, DType frequencies);

}  // namespace meshci::probes
