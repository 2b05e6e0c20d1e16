#include "analysis/regression/baseline.h"

#include <algorithm>

#include <fmt/core.h>

#include "analysis/regression/golden.h"

namespace meshci::regression {
namespace {

// Returns the findings beyond the wide limits, and as warnings with `remark` those beyond only the narrow limits.
std::vector<Finding> compare_twice(const Curve& run, const Baseline& baseline, const Limits& narrow, const Limits& wide,
                                   std::string_view remark) {
  std::vector<Finding> found = compare(run, baseline.curve, wide, baseline.name);
  for (Finding& finding : compare(run, baseline.curve, narrow, baseline.name)) {
    const auto is_alike = [&](const Finding& one) {
      return one.kind == finding.kind && (is_comparison(one.kind) || one.metric == finding.metric);
    };
    if (std::ranges::any_of(found, is_alike)) continue;
    finding.severity = Severity::warning;
    finding.message += remark;
    found.push_back(std::move(finding));
  }
  return found;
}

// Under loss scaling a gradient norm overflows now and then, even if the baseline's few runs never showed that.
bool overflows_rarely(const Curve& run) {
  const auto overflows = [](const Step& step) { return step.grad_norm && !std::isfinite(*step.grad_norm); };
  return 4 * std::ranges::count_if(run, overflows) <= std::ssize(run);
}

bool has_same_losses(const Curve& one, const Curve& other) {
  const auto gap = largest_loss_gap(one, other);
  return gap && gap->before == gap->after;
}

}  // namespace

std::vector<Finding> compare_with_baseline(const Curve& run, const Baseline& baseline, const Tolerance& tolerance) {
  const Pairs pairs = pair_up(run, baseline.curve);
  // With too few runs, a real change would be taken for noise, and its run would then join the baseline.
  const auto noise_runs = knows_noise(baseline.passed) ? std::span(baseline.passed) : std::span<const Curve>();
  std::vector<Finding> found =
      compare_twice(run, baseline, limits_among(tolerance, noise_runs, pairs, Certainty::likely),
                    limits_among(tolerance, baseline.passed, pairs, Certainty::sure),
                    "; the job has too few runs yet to tell that from noise");
  for (Finding& finding : found) {
    // A golden file may come from elsewhere, but these numbers are ones that the job itself used to print.
    if (finding.kind == FindingKind::incomplete && !finding.step) finding.severity = Severity::error;
    const bool is_non_finite = finding.kind == FindingKind::non_finite;
    if (is_non_finite && finding.metric == "grad_norm" && overflows_rarely(run)) finding.severity = Severity::warning;
    if (tolerance.without_golden == WithoutGolden::warn && !(is_non_finite && finding.metric == "loss"))
      finding.severity = Severity::warning;
  }
  return found;
}

std::vector<Finding> compare_with_run(const Curve& run, const Baseline& other, const Tolerance& tolerance) {
  return compare_twice(run, other, limits_among(tolerance, {}),
                       limits_among(tolerance, other.passed, pair_up(run, other.curve)),
                       "; the job's numbers vary as much by chance");
}

std::optional<Finding> check_exact_loss(const Curve& run, std::span<const Curve> passed) {
  // Any two equal runs among these count, so that a move is still reported on the night after another move.
  constexpr std::size_t kRecent = 10;
  const auto recent = passed.last(std::min(passed.size(), kRecent));
  if (std::ranges::adjacent_find(recent, has_same_losses) == recent.end()) return std::nullopt;
  const Pairs pairs = pair_up(run, recent.back());
  const auto differs = [](const auto& pair) {
    return is_finite(pair.first.loss) && is_finite(pair.second.loss) && pair.first.loss != pair.second.loss;
  };
  const auto first = std::ranges::find_if(pairs, differs);
  if (first == pairs.end()) return std::nullopt;
  const LossGap gap = largest_loss_gap(recent.back(), run).value();
  const double size = std::abs(gap.after - gap.before);
  return Finding{
      FindingKind::loss_moved,
      Severity::warning,
      "loss",
      first->first.number,
      fmt::format("the loss has moved from step {} on, in a job whose runs agreed in every digit: {} against "
                  "{} in its last run; {} of {} steps differ, by {:.3g} at most",
                  *first->first.number, *first->first.loss, *first->second.loss, std::ranges::count_if(pairs, differs),
                  pairs.size(), size),
      size,
      gap.after,
      gap.before};
}

}  // namespace meshci::regression
