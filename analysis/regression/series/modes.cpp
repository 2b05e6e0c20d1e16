// Each night is given to the lower or the upper mode, and each mode is then a series of its own. So a step that is far
// smaller than the gap between them still shows, as does one on only one kind of node.

#include <array>
#include <cmath>

#include "analysis/regression/series/stages.h"

namespace meshci::regression {
namespace {

constexpr std::size_t kLeastFlips = 8;
constexpr double kLongestUsualStay = 10;
constexpr std::size_t kLongestMeanStay = 20;
constexpr std::size_t kFlipsForEachHalf = 3;
constexpr double kLeastShareOfGap = 0.01;  // A smaller change is lost among the flips.
constexpr double kChanceOfStay = 0.002;

// Nights in a row that have one mode.
struct Stay {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::size_t mode = 0;  // 1 is the upper.

  double length() const { return static_cast<double>(end - begin); }
};

struct Split {
  std::vector<Stay> stays;
  double gap = 0;
};

// Chooses the modes that leave the smallest moves from night to night, by Viterbi's method. Moves are used, and not
// values, so that the levels of both modes are free to change.
std::vector<Stay> stays_for(std::span<const double> values, double gap) {
  std::vector<std::array<bool, 2>> flipped_into(values.size());
  std::array<double, 2> cost = {0, 0};
  for (std::size_t night = 1; night < values.size(); ++night) {
    const double move = values[night] - values[night - 1];
    const std::array by_staying = {cost[0] + std::abs(move), cost[1] + std::abs(move)};
    const std::array by_flipping = {cost[1] + std::abs(move + gap), cost[0] + std::abs(move - gap)};
    for (const std::size_t mode : {0, 1}) {
      flipped_into[night][mode] = by_flipping[mode] < by_staying[mode];
      cost[mode] = std::min(by_staying[mode], by_flipping[mode]);
    }
  }
  std::vector<Stay> stays = {{.end = values.size(), .mode = cost[1] < cost[0] ? 1U : 0U}};
  for (std::size_t night = values.size() - 1; night > 0; --night) {
    if (!flipped_into[night][stays.back().mode]) continue;
    stays.back().begin = night;
    stays.push_back({.end = night, .mode = 1 - stays.back().mode});
  }
  std::ranges::reverse(stays);
  return stays;
}

bool flips_often(std::span<const Stay> stays) {
  if (stays.size() <= kLeastFlips || stays.back().end > kLongestMeanStay * stays.size()) return false;
  std::vector<double> lengths(stays.size());
  std::ranges::transform(stays, lengths.begin(), &Stay::length);
  return median_of(std::move(lengths)) <= kLongestUsualStay;
}

// Flips make a cluster of moves of one size, with few of half that size. The tail of any noise has more of the smaller.
std::optional<Split> find_split(std::span<const double> values) {
  std::vector<double> moves(values.size() - 1);
  for (std::size_t index = 0; index < moves.size(); ++index) moves[index] = std::abs(values[index + 1] - values[index]);
  std::ranges::sort(moves);
  const auto between = [&](double low, double high) {
    return std::span(std::ranges::upper_bound(moves, low), std::ranges::upper_bound(moves, high));
  };
  std::span<const double> flips;
  for (std::size_t rank = kLeastFlips / 2; rank < moves.size(); rank += rank / 2) {
    const double guess = moves[moves.size() - rank];
    const auto near = between(0.7 * guess, 1.3 * guess);
    const std::size_t halves = between(0.3 * guess, 0.7 * guess).size();
    if (near.size() >= kLeastFlips + kFlipsForEachHalf * halves && near.size() > flips.size()) flips = near;
  }
  if (flips.empty()) return std::nullopt;
  const double gap = flips[flips.size() / 2];
  Split split{stays_for(values, gap), gap};
  return flips_often(split.stays) ? std::optional(std::move(split)) : std::nullopt;
}

// The nights of one mode, and its changes by their indexes in the whole series.
struct Mode {
  std::vector<std::size_t> nights;
  std::vector<double> values;
  std::vector<Change> changes;

  // The mode's value about the time of that night.
  double level_at(std::size_t night) const {
    const std::size_t at = std::ranges::lower_bound(nights, night) - nights.begin();
    const std::size_t begin = at - std::min(at, kLeastNights);
    return median_of({values.begin() + static_cast<std::ptrdiff_t>(begin),
                      values.begin() + static_cast<std::ptrdiff_t>(std::min(at + kLeastNights, values.size()))});
  }
};

Mode mode_of(std::span<const double> values, const Split& split, std::size_t which) {
  Mode mode;
  for (const Stay& stay : split.stays) {
    for (std::size_t night = stay.begin; night < stay.end && stay.mode == which; ++night) {
      mode.nights.push_back(night);
      mode.values.push_back(values[night]);
    }
  }
  mode.changes = changes_about_one_level(mode.values);
  std::erase_if(mode.changes, [&](const Change& change) { return size_of(change) < kLeastShareOfGap * split.gap; });
  for (Change& change : mode.changes) {
    change.index = mode.nights[change.index];
    change.last = mode.nights[change.last];
  }
  return mode;
}

// With three or more modes, the two that were chosen still flip within themselves.
bool explains_the_flips(const Split& split, const std::array<Mode, 2>& modes) {
  std::size_t left = 0;
  for (const Mode& mode : modes) {
    for (std::size_t index = 1; index < mode.values.size(); ++index)
      left += std::abs(mode.values[index] - mode.values[index - 1]) > split.gap / 3 ? 1 : 0;
  }
  return 4 * left < split.stays.size();
}

// A step of both modes is told once, in the values of the commoner one, at the night that first showed it.
void add_rarer_mode(const Mode& rarer, std::vector<Change>& changes) {
  for (const Change& change : rarer.changes) {
    if (change.kind != ChangeKind::confirmed) continue;
    const auto at = std::ranges::lower_bound(rarer.nights, change.index);
    const std::size_t from = *(at - std::min<std::ptrdiff_t>(at - rarer.nights.begin(), kLeastNights));
    const std::size_t to = *(at + std::min<std::ptrdiff_t>(rarer.nights.end() - at - 1, kLeastNights));
    const auto same = std::ranges::find_if(changes, [&](const Change& other) {
      const std::size_t reaches = other.kind == ChangeKind::drift ? other.last : other.index;
      return rises(other) == rises(change) && other.index <= to + kLeastNights && reaches >= from;
    });
    if (same == changes.end()) {
      changes.push_back(change);
    } else if (same->kind == ChangeKind::confirmed && change.index < same->index && same->index <= *(at + 1)) {
      same->index = change.index;
    }
  }
}

// A series that settles on one mode has changed, unless it was nearly always there anyway.
void add_long_stays(std::span<const Stay> stays, const std::array<Mode, 2>& modes, std::vector<Change>& changes) {
  const std::size_t all = stays.back().end;
  const double visits = static_cast<double>(stays.size()) / 2;
  for (const Stay& stay : stays) {
    const double other_nights = static_cast<double>(modes[stay.mode].nights.size()) - stay.length();
    const double stays_on = (std::max(other_nights - visits + 1, 0.0) + 1) / (other_nights + 2);
    const bool is_usual_mode = other_nights > 2 * static_cast<double>(modes[1 - stay.mode].nights.size());
    if (is_usual_mode || visits * std::pow(stays_on, stay.length() - 1) > kChanceOfStay) continue;
    const auto level = [&](std::size_t mode, std::size_t night) { return modes[mode].level_at(night); };
    if (stay.begin > 0) {
      changes.push_back(
          {.index = stay.begin, .before = level(1 - stay.mode, stay.begin), .after = level(stay.mode, stay.begin)});
    }
    if (stay.end < all) {
      changes.push_back(
          {.index = stay.end, .before = level(stay.mode, stay.end), .after = level(1 - stay.mode, stay.end)});
    }
  }
}

}  // namespace

std::optional<std::vector<Change>> changes_of_two_modes(std::span<const double> values) {
  const std::optional<Split> split = find_split(values);
  if (!split || is_rounded_to(split->gap, values)) return std::nullopt;
  const std::array modes = {mode_of(values, *split, 0), mode_of(values, *split, 1)};
  if (!explains_the_flips(*split, modes)) return std::nullopt;
  const std::size_t commoner = modes[1].nights.size() > modes[0].nights.size() ? 1 : 0;
  const auto is_suspect = [](const Change& change) { return change.kind == ChangeKind::suspect; };
  std::vector<Change> changes = modes[commoner].changes;
  std::erase_if(changes, is_suspect);
  add_rarer_mode(modes[1 - commoner], changes);
  add_long_stays(split->stays, modes, changes);
  std::ranges::stable_sort(changes, {}, &Change::index);
  changes.erase(std::ranges::unique(changes, {}, &Change::index).begin(), changes.end());
  // A suspect reaches the last night, so it is of that night's mode.
  const std::vector<Change>& latest = modes[split->stays.back().mode].changes;
  if (!latest.empty() && is_suspect(latest.back()) && (changes.empty() || changes.back().index < latest.back().index)) {
    changes.push_back(latest.back());
  }
  return changes;
}

}  // namespace meshci::regression
