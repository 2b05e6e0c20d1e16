#include <algorithm>

#include "analysis/regression/changes.h"
#include "analysis/regression/metrics.h"

namespace meshci::regression {
namespace {

// One more value can move a change by a night or two, and the ends of a drift by many.
bool is_the_same(const Change& one, const Change& other) {
  constexpr std::size_t kNights = 3;
  if (one.kind != other.kind || (one.after > one.before) != (other.after > other.before)) return false;
  if (one.kind == ChangeKind::drift) return one.index <= other.last && other.index <= one.last;
  return std::max(one.index, other.index) - std::min(one.index, other.index) <= kNights;
}

}  // namespace

std::vector<Shift> shifts_in(const Series& series, std::int64_t known_up_to) {
  const MetricKind kind = kind_of(series.metric).value_or(MetricKind{});
  const auto notable_in = [&](std::span<const double> values) {
    std::vector<Change> changes = find_changes(values);
    std::erase_if(changes, [&](const Change& change) { return !kind.is_notable(change.before, change.after); });
    return changes;
  };
  const std::span values(series.values);
  const std::vector<Change> changes = notable_in(values);
  // Only a level or drift that includes a new value can be new.
  const std::size_t old = std::ranges::upper_bound(series.positions, known_up_to) - series.positions.begin();
  const auto reaches_the_end = [&](const Change& change) { return change.last >= old; };
  const auto known = std::ranges::any_of(changes, reaches_the_end) ? notable_in(values.first(old)) : changes;

  std::vector<Shift> shifts;
  for (const Change& change : changes) {
    const bool is_drift = change.kind == ChangeKind::drift;
    const bool was_known = std::ranges::any_of(known, [&](const Change& one) { return is_the_same(change, one); });
    shifts.push_back({.key = series.key,
                      .metric = series.metric,
                      .kind = change.kind,
                      .is_worse = kind.any_change_is_worse || (change.after > change.before) != kind.more_is_better,
                      .is_new = reaches_the_end(change) && !was_known,
                      .is_current = reaches_the_end(change),
                      .from = {series.pipelines.at(is_drift ? change.index : change.index - 1)},
                      .to = {series.pipelines.at(is_drift ? change.last : change.index)},
                      .before = change.before,
                      .after = change.after});
  }
  return shifts;
}

}  // namespace meshci::regression
