#include "probes/verdict.h"

#include <algorithm>
#include <cassert>
#include <cmath>

namespace meshci::probes {

double max_error(std::span<const float> got, std::span<const double> want) {
  assert(got.size() == want.size());
  double largest = 0;
  for (std::size_t i = 0; i < got.size(); ++i) {
    const double error = std::abs(got[i] - want[i]);
    if (std::isnan(error)) return error;  // std::max would drop it.
    largest = std::max(largest, error);
  }
  return largest;
}

double rounding_tolerance(double epsilon, std::size_t terms, double bound) {
  // Roundings go either way, so they add up as a random walk does.
  return bound * epsilon * std::sqrt(static_cast<double>(terms));
}

Verdict judge(const Parity& parity) {
  if (!(parity.max_err <= parity.tolerance)) return Verdict::mismatch;
  if (!(parity.guard_err > kGuardFactor * parity.tolerance)) return Verdict::vacuous;
  return Verdict::passed;
}

bool share_verdict(Backend& backend, bool passed) {
  const std::size_t copies = backend.rank() == 0 ? 1 : 0;
  const std::vector<std::int32_t> flags(copies * backend.world_size(), passed ? 1 : 0);
  Sizes receive_rows(backend.world_size(), 0);
  receive_rows[0] = 1;
  const Buffer flag =
      backend.all_to_all(upload<std::int32_t>(backend, flags, 1), Sizes(backend.world_size(), copies), receive_rows);
  return download<std::int32_t>(backend, flag).front() == 1;
}

}  // namespace meshci::probes
