#include "analysis/regression/changes.h"

#include <cmath>
#include <ranges>
#include <utility>

#include "analysis/regression/series/pieces.h"
#include "analysis/regression/series/stages.h"

namespace meshci::regression {

std::vector<Change> changes_about_one_level(std::span<const double> values) {
  if (values.size() <= kLeastNights) return {};
  Nights series = measure_noise(values);
  const std::vector<Segment> segments = find_segments(series.nights);
  const double inflation = correct_noise(series.nights, segments);
  std::vector<std::size_t> cuts = weigh_nights(series.nights, segments);
  const std::vector<Piece> pieces = find_pieces(series.nights, std::move(cuts), inflation);
  if (pieces.empty()) return {};

  std::vector<Change> changes;
  std::span<const Piece> rest = pieces;  // The pieces since the latest step.
  for (std::size_t next = 1; next < rest.size(); ++next) {
    const auto step = step_between(series, rest[next - 1], rest[next], inflation);
    if (!step) continue;
    std::ranges::copy(find_drifts(series, rest.first(next)), std::back_inserter(changes));
    changes.push_back(*step);
    rest = rest.subspan(std::exchange(next, 0));
  }
  auto suspect = suspect_after(series, rest.back());
  if (!suspect && rest.size() > 1 &&
      rest.back().fit.count < kLeastSlopeNights) {  // The last piece is too short or too noisy to be confirmed.
    suspect = suspect_after(series, rest[rest.size() - 2]);
  }
  for (Change drift : find_drifts(series, rest)) {
    if (suspect) drift.last = std::min(drift.last, suspect->index - 1);
    if (drift.index < drift.last) changes.push_back(drift);
  }
  if (suspect) changes.push_back(*suspect);
  return changes;
}

namespace {

// Returns the power of two to divide by, so that no square overflows or underflows. It is 0 for any ordinary series,
// whose decimal digits then still show how it was rounded.
int excess_exponent(std::span<const double> values) {
  double largest = 0;
  for (const double value : values) largest = std::max(largest, std::abs(value));
  return largest > 1e30 || (largest > 0 && largest < 1e-30) ? std::ilogb(largest) : 0;
}

}  // namespace

std::vector<Change> find_changes(std::span<const double> values) {
  if (values.size() <= kLeastNights) return {};
  const int exponent = excess_exponent(values);
  std::vector<double> scaled(values.begin(), values.end());
  if (exponent != 0)
    std::ranges::transform(values, scaled.begin(), [&](double one) { return std::ldexp(one, -exponent); });

  auto found = changes_of_two_modes(scaled);
  if (!found) found = changes_of_held_values(scaled);
  std::vector<Change> changes =
      without_ordinary_jumps(scaled, found ? std::move(*found) : changes_about_one_level(scaled));
  std::size_t end = values.size();
  for (Change& change : std::views::reverse(changes)) {
    change.before = std::ldexp(change.before, exponent);
    change.after = std::ldexp(change.after, exponent);
    if (change.kind != ChangeKind::confirmed) continue;
    change.last = end - 1;
    end = change.index;
  }
  return changes;
}

}  // namespace meshci::regression
