// The one kernel that the two back ends do not share, by itself.
#pragma once

#include "probes/checks/report.h"

namespace meshci::probes {

// Against KlSums::add, one logit at a time on the host: every pair of dtypes, odd vocabularies, masks, offsets and NaN.
Report check_kl_kernel(Backend& backend);

// On bf16 logits that are already on the device, beside a copy of them.
Report time_kl_kernel(Backend& backend, std::size_t tokens, std::size_t vocabulary);

}  // namespace meshci::probes
