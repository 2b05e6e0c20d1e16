// Decides whether a result agrees with its reference, and whether the comparison could have caught a known fault.
#pragma once

#include <cmath>
#include <cstddef>
#include <span>
#include <string>

#include "probes/checks/report.h"

namespace meshci::probes {

// A known fault must miss by more than this many tolerances.
inline constexpr double kGuardFactor = 5;

struct Parity {
  double max_err = 0;
  double tolerance = 0;
  // The error of a variant that is known to be wrong.
  double guard_err = 0;
};

// Returns the larger of two errors. std::max would drop a NaN.
double worse(double error, double other);

template <typename T>
double max_error(std::span<const T> got, std::span<const double> want) {
  assert(got.size() == want.size());
  double largest = 0;
  for (std::size_t i = 0; i < got.size(); ++i) largest = worse(largest, std::abs(got[i] - want[i]));
  return largest;
}

// Returns the tolerance for a result of size 1, whose fp32 sums have `terms` terms in all, and which is rounded to
// `dtype` `stores` times.
double rounding_tolerance(DType dtype, std::size_t terms, std::size_t stores);

// Fails the report with `mismatch` if the error is too large, or as vacuous if the guard's is too small.
void judge(const Parity& parity, const std::string& mismatch, Report& report);

// Returns the marked ranks, or none if all are marked, since a fault that every rank has points to no rank.
Sizes singled_out(const std::vector<bool>& marked);

// Returns rank 0's `passed` on every rank. No rank returns before all have called it.
bool share_verdict(const TcpStore& store, bool passed);

}  // namespace meshci::probes
