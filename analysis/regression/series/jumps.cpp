// Series that stand still for some nights and then jump, again and again.

#include <cmath>

#include "analysis/regression/series/stages.h"

namespace meshci::regression {
namespace {

// A series is restless where this many steps in a row, two or more in each direction, lie this close on average.
constexpr std::size_t kJumps = 8;
constexpr std::size_t kLongestHold = 15;
constexpr double kOutstanding = 6;  // Times the median of those steps.

// For each night, the usual size of a jump near it, or 0 where the series is not restless.
std::vector<double> usual_jumps(std::span<const Change> steps, std::size_t nights) {
  std::vector<double> usual(nights);
  for (std::size_t first = 0; first + kJumps <= steps.size(); ++first) {
    const auto near = steps.subspan(first, kJumps);
    const std::size_t up = std::ranges::count_if(near, rises);
    const std::size_t span = near.back().index - near.front().index;
    if (span > (kJumps - 1) * kLongestHold || up < 2 || up > kJumps - 2) continue;
    std::vector<double> sizes(kJumps);
    std::ranges::transform(near, sizes.begin(), size_of);
    const double size = median_of(std::move(sizes));
    // Some holds are long by chance, so the nights on each side count too.
    const std::size_t end = std::min(near.back().index + span / 2 + 1, nights);
    for (std::size_t night = near.front().index - std::min(near.front().index, span / 2); night < end; ++night)
      usual[night] = std::max(usual[night], size);
  }
  return usual;
}

// The steps that remain when each `hold` nights count as one.
std::vector<Change> coarse_steps(std::span<const double> values, std::size_t hold) {
  std::vector<double> medians;
  medians.reserve(values.size() / hold);
  for (std::span rest = values.subspan(values.size() % hold); !rest.empty(); rest = rest.subspan(hold))
    medians.push_back(median_of({rest.begin(), rest.begin() + static_cast<std::ptrdiff_t>(hold)}));
  std::vector<Change> steps = changes_about_one_level(medians);
  std::erase_if(steps, [](const Change& change) { return change.kind != ChangeKind::confirmed; });
  for (Change& step : steps) step.index = values.size() % hold + step.index * hold;
  return steps;
}

}  // namespace

std::optional<std::vector<Change>> changes_of_held_values(std::span<const double> values) {
  std::vector<std::size_t> nights = {0};
  std::vector<double> moves;
  std::size_t holds = 0;
  std::size_t up = 0;
  for (std::size_t night = 1; night < values.size(); ++night) {
    const double move = values[night] - values[night - 1];
    if (move == 0 && nights.back() == night - 1) ++holds;
    // A value that lasts far longer than the others has become a level, and so counts again.
    if (move != 0 || night - nights.back() == kLongestHold) nights.push_back(night);
    if (move != 0) moves.push_back(std::abs(move));
    if (move > 0) ++up;
  }
  const bool is_held = holds >= kJumps && 3 * holds >= nights.size() && moves.size() >= kJumps &&
                       moves.size() * kLongestHold >= values.size() &&
                       4 * std::min(up, moves.size() - up) >= moves.size();
  // Coarse rounding repeats values too, but each of those is a new measurement.
  if (!is_held || median_of(moves) <= 2 * measure_noise(values).rounding_step) return std::nullopt;
  std::vector<double> once(nights.size());
  std::ranges::transform(nights, once.begin(), [&](std::size_t night) { return values[night]; });
  std::vector<Change> changes = changes_about_one_level(once);
  nights.push_back(values.size());
  for (Change& change : changes) {
    change.index = nights[change.index];
    change.last = nights[change.last + 1] - 1;
  }
  return changes;
}

std::vector<Change> without_ordinary_jumps(std::span<const double> values, std::vector<Change> changes) {
  std::vector<Change> steps;
  const auto is_step = [](const Change& change) { return change.kind == ChangeKind::confirmed; };
  std::ranges::copy_if(changes, std::back_inserter(steps), is_step);
  if (steps.size() < kJumps) return changes;
  const std::vector<double> usual = usual_jumps(steps, values.size());
  const auto is_ordinary = [&](const Change& change) { return size_of(change) < kOutstanding * usual[change.index]; };
  const std::size_t ordinary = std::ranges::count_if(steps, is_ordinary);
  if (ordinary == 0) return changes;
  std::erase_if(changes, is_ordinary);

  // A jump of ordinary size can still be the one after which the series stays higher or lower.
  const std::size_t hold = (values.size() - std::ranges::count(usual, 0.0) + ordinary - 1) / ordinary;
  for (const Change& coarse : coarse_steps(values, hold)) {
    const auto first = std::ranges::lower_bound(steps, coarse.index - 2 * hold, {}, &Change::index);
    const auto last = std::ranges::upper_bound(steps, coarse.index + 2 * hold, {}, &Change::index);
    const auto jump = std::ranges::max_element(
        first, last, {}, [&](const Change& one) { return rises(one) == rises(coarse) ? size_of(one) : 0; });
    if (jump == last || rises(*jump) != rises(coarse) || !is_ordinary(*jump)) continue;
    changes.push_back({.index = jump->index, .before = coarse.before, .after = coarse.after});
  }
  std::ranges::stable_sort(changes, {}, &Change::index);
  return changes;
}

}  // namespace meshci::regression
