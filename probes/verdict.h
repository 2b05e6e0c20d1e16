// Whether an output agrees with its reference, and whether that agreement means anything.
#pragma once

#include <cstddef>
#include <span>

#include "probes/backend.h"

namespace meshci::probes {

// A known fault must miss by more than this many tolerances.
inline constexpr double kGuardFactor = 5;

struct Parity {
  double max_err = 0;
  double tolerance = 0;
  // The error of a variant that is known to be wrong.
  double guard_err = 0;
};

enum class Verdict { passed, mismatch, vacuous };

// NaN if any difference is.
double max_error(std::span<const float> got, std::span<const double> want);

// For results of size up to `bound` that pass through `terms` roundings of relative size `epsilon`.
double rounding_tolerance(double epsilon, std::size_t terms, double bound);

Verdict judge(const Parity& parity);

// Returns rank 0's `passed` on every rank. No rank returns before rank 0 has called it.
bool share_verdict(Backend& backend, bool passed);

}  // namespace meshci::probes
