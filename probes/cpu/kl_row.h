#pragma once

#include <vector>

#include "probes/device/buffer.h"
#include "probes/device/kl_sums.h"

namespace meshci::probes {

// `baseline` is what the compiler may always use: SSE2 on x86-64, NEON on Arm.
enum class Vectors { baseline, avx2, avx512 };

// Returns the instruction sets that this CPU has, the widest last.
std::vector<Vectors> supported_vectors();

// Each buffer is one row.
KlSums kl_row(const Buffer& reference, const Buffer& candidate, Vectors vectors);

}  // namespace meshci::probes
