#include "analysis/regression/levels.h"

#include <algorithm>
#include <numeric>

namespace meshci::regression {
namespace {

std::size_t first_counted(std::size_t steps, const Level& level, std::optional<std::int64_t> warmup) {
  if (!level.is_timed) return 0;
  if (warmup) return std::min(steps, static_cast<std::size_t>(*warmup));
  return std::min(steps / 2, std::max<std::size_t>(5, steps / 10));
}

double log_ratio(double measured, double expected, const Level& level) {
  return std::log(std::abs(measured) + level.last_digit) - std::log(std::abs(expected) + level.last_digit);
}

double trimmed_mean(std::vector<double> gaps) {
  for (double& gap : gaps) gap = std::clamp(gap, -1.0, 1.0);
  std::ranges::sort(gaps);
  const std::ptrdiff_t cut = gaps.size() < 3 ? 0 : std::max<std::ptrdiff_t>(1, std::ssize(gaps) / 20);
  return std::reduce(gaps.begin() + cut, gaps.end() - cut) / static_cast<double>(std::ssize(gaps) - (2 * cut));
}

double error_of_median(std::vector<double> gaps) {
  // A normal deviation is 1.48 median deviations, and a median's error is 1.25 times a mean's.
  constexpr double kScale = 1.48 * 1.25;
  const double middle = median(gaps);
  for (double& gap : gaps) gap = std::abs(gap - middle);
  return kScale * median(gaps) / std::sqrt(static_cast<double>(gaps.size()));
}

}  // namespace

std::optional<double> level_of(const Curve& curve, const Level& level, std::optional<std::int64_t> warmup) {
  std::vector<double> values;
  for (const Step& step : std::span(curve).subspan(first_counted(curve.size(), level, warmup))) {
    if (is_finite(step.*level.field)) values.push_back(*(step.*level.field));
  }
  return values.empty() ? std::nullopt : std::optional(median(std::move(values)));
}

std::optional<LevelGap> level_gap(const Pairs& pairs, const Level& level, std::optional<std::int64_t> warmup) {
  LevelGap gap;
  std::vector<double> measured;
  std::vector<double> expected;
  std::vector<double> gaps;
  for (const auto& [is, should] : std::span(pairs).subspan(first_counted(pairs.size(), level, warmup))) {
    if (!is_finite(is.*level.field) || !is_finite(should.*level.field)) continue;
    measured.push_back(*(is.*level.field));
    expected.push_back(*(should.*level.field));
    gap.steps.push_back({*is.number, measured.back(), expected.back()});
    gaps.push_back(log_ratio(measured.back(), expected.back(), level));
  }
  if (gaps.empty()) return std::nullopt;
  gap.measured = median(std::move(measured));
  gap.expected = median(std::move(expected));
  gap.overall = log_ratio(gap.measured, gap.expected, level);
  gap.stepwise = trimmed_mean(gaps);
  gap.error = error_of_median(std::move(gaps));
  return gap;
}

}  // namespace meshci::regression
