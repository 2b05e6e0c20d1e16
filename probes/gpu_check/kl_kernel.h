// Tests and times the one kernel that the two back ends do not share.
#pragma once

#include "probes/checks/report.h"

namespace meshci::probes {

// Compares it with KlSums::add on the host, for every pair of dtypes, odd vocabularies, masks, offsets and NaN.
Report check_kl_kernel(Backend& backend);

// Times it on bf16 logits that are already on the device, and compares that with the time of copying them.
Report time_kl_kernel(Backend& backend, std::size_t tokens, std::size_t vocabulary);

}  // namespace meshci::probes
