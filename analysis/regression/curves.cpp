#include "analysis/regression/curves.h"

#include <algorithm>
#include <map>
#include <numeric>

#include <fmt/core.h>

namespace meshci::regression {

Pairs pair_up(const Curve& one, const Curve& other) {
  Pairs pairs;
  for (const Step& step : one) {
    const auto found = std::ranges::lower_bound(other, step.number, {}, &Step::number);
    if (found != other.end() && found->number == step.number) pairs.emplace_back(step, *found);
  }
  return pairs;
}

Curve first_steps(Curve curve, std::int64_t count) {
  if (curve.empty()) return curve;
  // A curve that is printed every tenth step begins at 10. One that was resumed begins where it says.
  std::int64_t start = *curve[0].number;
  if (curve.size() > 1 && start > 1 && start <= *curve[1].number - start) start = 1;
  std::erase_if(curve, [&](const Step& step) { return *step.number - start >= count; });
  return curve;
}

Curve typical_curve(std::span<const Curve> runs) {
  std::map<std::int64_t, std::vector<const Step*>> by_number;
  for (const Curve& run : runs) {
    for (const Step& step : run) by_number[*step.number].push_back(&step);
  }
  Curve typical;
  for (const auto& [number, steps] : by_number) {
    if (2 * steps.size() <= runs.size()) continue;
    Step& middle = typical.emplace_back(Step{.number = number});
    for (const auto field : {&Step::loss, &Step::grad_norm, &Step::mem_gib, &Step::tps, &Step::seconds}) {
      std::vector<double> values;
      for (const Step* step : steps) {
        if (is_finite(step->*field)) values.push_back(*(step->*field));
      }
      // If the gradient norm overflowed in any run, it is left unset, so that it may overflow here again.
      const bool is_open = field == &Step::grad_norm && values.size() < steps.size();
      if (2 * values.size() > steps.size() && !is_open) middle.*field = median(std::move(values));
    }
  }
  return typical.empty() && !runs.empty() ? runs.front() : typical;
}

std::optional<std::pair<double, double>> peaks_of(const Pairs& pairs) {
  std::optional<double> first;
  std::optional<double> second;
  for (const auto& [one, other] : pairs) {
    if (is_finite(one.mem_gib)) first = std::max(first, one.mem_gib);
    if (is_finite(other.mem_gib)) second = std::max(second, other.mem_gib);
  }
  return first && second ? std::optional(std::pair(*first, *second)) : std::nullopt;
}

std::optional<LossGap> largest_loss_gap(const Curve& before, const Curve& after) {
  std::optional<LossGap> largest;
  for (const auto& [was, is] : pair_up(before, after)) {
    if (!was.loss || !is.loss) continue;
    const LossGap gap{*was.number, *was.loss, *is.loss};
    if (!std::isfinite(gap.after - gap.before)) return gap;
    if (!largest || std::abs(gap.after - gap.before) > std::abs(largest->after - largest->before)) largest = gap;
  }
  return largest;
}

double median(std::vector<double> values) {
  const auto upper = values.begin() + (std::ssize(values) / 2);
  std::ranges::nth_element(values, upper);
  return values.size() % 2 == 1 ? *upper : std::midpoint(*std::max_element(values.begin(), upper), *upper);
}

std::vector<Finding> in_each_phase(std::size_t phases, const std::function<std::vector<Finding>(std::size_t)>& check) {
  std::vector<Finding> all;
  for (std::size_t phase = 0; phase < phases; ++phase) {
    for (Finding& finding : check(phase)) {
      if (phases > 1) finding.message = fmt::format("in phase {}, {}", phase + 1, finding.message);
      all.push_back(std::move(finding));
    }
  }
  return all;
}

}  // namespace meshci::regression
