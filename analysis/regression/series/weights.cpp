#include <cmath>
#include <utility>

#include "analysis/regression/series/stages.h"

namespace meshci::regression {
namespace {

// Both are in units of the noise.
constexpr double kOutlier = 3;
constexpr double kExcursion = 4;

double distance(const Night& night, double level) { return (night.value - level) / night.noise; }

// Returns how many of the first nights lie far from the level, all on one side.
std::size_t excursion_length(std::span<const Night> nights, double level) {
  const double side = std::copysign(1.0, distance(nights.front(), level));
  return std::ranges::find_if(nights, [&](const Night& night) { return side * distance(night, level) < kExcursion; }) -
         nights.begin();
}

// Weights the nights of an excursion by how well they agree with each other.
void weigh_excursion(std::span<Night> nights, bool is_over) {
  double sum = 0;
  for (std::size_t index = 1; index < nights.size(); ++index)
    sum += square(nights[index].value - nights[index - 1].value);
  const auto moves = static_cast<double>(nights.size() - 1);
  // A few outliers can agree by chance, which is more likely if the series has since returned to its level.
  const double variance = sum / 2 / moves * (is_over ? 1 + 10 / square(moves) : 1);
  for (Night& night : nights) night.weight = 1 / std::max(variance, square(night.noise));
}

void weigh_around(std::span<Night> nights, double level) {
  const auto is_good = [&](const Night& night) { return std::abs(distance(night, level)) <= kOutlier; };
  if (std::cmp_less(std::ranges::count_if(nights, is_good), kLeastNights)) return;
  for (Night& night : nights) night.weight = is_good(night) ? 1 / square(night.noise) : 0;
}

}  // namespace

double correct_noise(std::span<Night> nights, std::span<const Segment> segments) {
  // The first estimate counts as much as this many nights.
  constexpr double kPriorNights = 10;
  double count = kPriorNights - static_cast<double>(segments.size());
  double squares = kPriorNights;
  double products = 0;
  for (const Segment& segment : segments) {
    double previous = 0;
    for (const Night& night : nights.subspan(segment.begin, segment.end - segment.begin)) {
      const double here = distance(night, segment.level);
      if (std::abs(here) > kExcursion) continue;
      ++count;
      squares += square(here);
      products += here * std::exchange(previous, here);
    }
  }
  const double factor = std::max(0.9, std::sqrt(squares / std::max(count, 1.0)));
  for (Night& night : nights) night.noise *= factor;
  // Each segment absorbs some of the autocorrelation, so that much is added back.
  const double hidden = std::min(0.15, 3 * static_cast<double>(segments.size()) / static_cast<double>(nights.size()));
  const double correlation = std::clamp(products / squares + hidden, 0.0, 0.8);
  return (1 + correlation) / (1 - correlation);
}

std::vector<std::size_t> weigh_nights(std::span<Night> nights, std::span<const Segment> segments) {
  std::vector<std::size_t> cuts;
  for (const Segment& segment : segments) {
    cuts.push_back(segment.begin);
    for (std::size_t index = segment.begin; index < segment.end;) {
      const std::size_t length = excursion_length(nights.subspan(index, segment.end - index), segment.level);
      if (length >= kLeastNights) {
        weigh_around(nights.subspan(cuts.back(), index - cuts.back()), segment.level);
        weigh_excursion(nights.subspan(index, length), index + length < nights.size());
        cuts.insert(cuts.end(), {index, index + length});
      }
      index += std::max<std::size_t>(length, 1);
    }
    weigh_around(nights.subspan(cuts.back(), segment.end - cuts.back()), segment.level);
  }
  return cuts;
}

}  // namespace meshci::regression
