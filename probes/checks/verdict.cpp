#include "probes/checks/verdict.h"

namespace meshci::probes {

double worse(double error, double other) { return std::isnan(error) || error >= other ? error : other; }

double rounding_tolerance(DType dtype, std::size_t terms, std::size_t stores) {
  // Roundings go either way, so they add up as a random walk does.
  const double storing = dtype == DType::f32 ? 0 : epsilon_of(dtype) * std::sqrt(static_cast<double>(stores));
  return epsilon_of(DType::f32) * std::sqrt(static_cast<double>(terms)) + storing;
}

void judge(const Parity& parity, const std::string& mismatch, Report& report) {
  report.fail_if(!(parity.max_err <= parity.tolerance), mismatch);
  report.fail_if(
      !(parity.guard_err > kGuardFactor * parity.tolerance),
      "the check is vacuous, since a known fault stays within " + short_number(kGuardFactor) + " tolerances");
}

Sizes singled_out(const std::vector<bool>& marked) {
  Sizes ranks;
  for (std::size_t rank = 0; rank < marked.size(); ++rank) {
    if (marked[rank]) ranks.push_back(rank);
  }
  return ranks.size() == marked.size() ? Sizes{} : ranks;
}

bool share_verdict(const TcpStore& store, bool passed) { return store.exchange(passed ? "1" : "0").front() == "1"; }

}  // namespace meshci::probes
