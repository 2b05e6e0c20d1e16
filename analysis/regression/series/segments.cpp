// The loss is that of Fearnhead and Rigaill's "Changepoint detection in the presence of outliers". Levels are taken
// from a grid, and a level is dropped once a new cut would be cheaper, so the time is linear.

#include <cmath>

#include "analysis/regression/series/stages.h"

namespace meshci::regression {
namespace {

constexpr double kMostLoss = kLossBound * kLossBound;
// Two nights can never pay for a cut, and three can.
constexpr double kPenalty = 2.1 * kMostLoss;
constexpr std::size_t kMostIdleNights = 30;

// The cheapest segmentation of the nights so far that ends on this level.
struct Track {
  double level = 0;
  double cost = 0;
  std::size_t begin = 0;
  std::size_t last_near = 0;
};

// Adds a track that starts now for each level near the night that has none. Both lists are in order of level.
void open_tracks(const std::vector<Track>& tracks, const Night& night, std::size_t now, double cost,
                 std::vector<Track>& all) {
  // The spacing is a power of two, so that nights of different noise share levels.
  const double spacing = std::ldexp(1.0, std::ilogb(night.noise / 2));
  const double lowest = std::ceil((night.value - kLossBound * night.noise) / spacing) * spacing;
  const auto count = static_cast<int>((night.value + kLossBound * night.noise - lowest) / spacing) + 1;
  all.clear();
  auto old = tracks.begin();
  for (int step = 0; step < count; ++step) {
    const double level = lowest + step * spacing;
    while (old != tracks.end() && old->level < level) all.push_back(*old++);
    if (old == tracks.end() || old->level != level) all.push_back({level, cost, now, now});
  }
  all.insert(all.end(), old, tracks.end());
}

}  // namespace

std::vector<Segment> find_segments(std::span<const Night> nights) {
  std::vector<Track> best_at;
  best_at.reserve(nights.size());
  std::vector<Track> tracks;
  std::vector<Track> all;
  double fresh_cost = 0;
  for (std::size_t now = 0; now < nights.size(); ++now) {
    open_tracks(tracks, nights[now], now, fresh_cost, all);
    const double value = nights[now].value;
    const double precision = 1 / square(nights[now].noise);
    for (Track& track : all) {
      const double loss = square(value - track.level) * precision;
      track.cost += std::min(loss, kMostLoss);
      if (loss < kMostLoss) track.last_near = now;
    }
    const Track best = *std::ranges::min_element(all, {}, &Track::cost);
    best_at.push_back(best);
    fresh_cost = best.cost + kPenalty;
    std::erase_if(all, [&](const Track& track) {
      return track.cost >= fresh_cost || (now - track.last_near > kMostIdleNights && track.level != best.level);
    });
    tracks.swap(all);
  }
  std::vector<Segment> segments;
  for (std::size_t end = nights.size(); end > 0; end = segments.back().begin) {
    segments.push_back({best_at[end - 1].begin, end, best_at[end - 1].level});
  }
  std::ranges::reverse(segments);
  return segments;
}

}  // namespace meshci::regression
