#include "probes/program/report.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace meshci::probes {
namespace {

constexpr std::string_view kProbe = "ep-parity";

// JSON has no numbers for these.
std::string json_number(double value) {
  if (std::isnan(value)) return R"("NaN")";
  if (std::isinf(value)) return value > 0 ? R"("Infinity")" : R"("-Infinity")";
  return fmt::format("{}", value);
}

std::string describe(Verdict verdict) {
  if (verdict == Verdict::passed) return "passed";
  if (verdict == Verdict::mismatch) return "FAILED: the output differs from the one-rank reference";
  return fmt::format("FAILED: the check is vacuous, since a known fault stays within {:g} tolerances", kGuardFactor);
}

}  // namespace

std::string verdict_line(const Backend& backend, const Parity& parity) {
  return fmt::format("meshci-probe {}: {}: max_err {:.3g}, tolerance {:.3g}, guard_err {:.3g} ({} {}, {})\n", kProbe,
                     describe(judge(parity)), parity.max_err, parity.tolerance, parity.guard_err, backend.world_size(),
                     backend.world_size() == 1 ? "rank" : "ranks", backend.name());
}

std::string verdict_json(const Backend& backend, const Parity& parity) {
  return fmt::format(R"({{"probe": "{}", "backend": "{}", "world_size": {}, "passed": {}, )"
                     R"("max_err": {}, "tolerance": {}, "guard_err": {}}})"
                     "\n",
                     kProbe, backend.name(), backend.world_size(), judge(parity) == Verdict::passed,
                     json_number(parity.max_err), json_number(parity.tolerance), json_number(parity.guard_err));
}

std::string could_not_run_line(std::string_view why) {
  std::string line = fmt::format("meshci-probe {}: could not run: {}", kProbe, why);
  std::ranges::replace(line, '\n', ' ');
  return line + "\n";
}

}  // namespace meshci::probes
