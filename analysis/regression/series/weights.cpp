#include "analysis/regression/series/weights.h"

#include <cmath>
#include <utility>

namespace meshci::regression {
namespace {

// Both are in units of the noise.
constexpr double kBadNight = 3;
constexpr double kSpell = 4;

double distance(const Night& night, double level) { return (night.value - level) / night.noise; }

// How many of the first nights lie far from the level, all on one side.
std::size_t spell_length(std::span<const Night> nights, double level) {
  const double side = std::copysign(1.0, distance(nights.front(), level));
  return std::ranges::find_if(nights, [&](const Night& night) { return side * distance(night, level) < kSpell; }) -
         nights.begin();
}

// Its nights count for as much as they agree with each other.
void weigh_spell(std::span<Night> nights, bool is_over) {
  double sum = 0;
  for (std::size_t index = 1; index < nights.size(); ++index)
    sum += square(nights[index].value - nights[index - 1].value);
  const auto moves = static_cast<double>(nights.size() - 1);
  // A few bad nights can agree by chance, which is the likelier story once they have passed.
  const double variance = sum / 2 / moves * (is_over ? 1 + 10 / square(moves) : 1);
  for (Night& night : nights) night.weight = 1 / std::max(variance, square(night.noise));
}

void weigh_around(std::span<Night> nights, double level) {
  const auto is_good = [&](const Night& night) { return std::abs(distance(night, level)) <= kBadNight; };
  if (std::cmp_less(std::ranges::count_if(nights, is_good), kLeastNights)) return;
  for (Night& night : nights) night.weight = is_good(night) ? 1 / square(night.noise) : 0;
}

}  // namespace

double correct_noise(std::span<Night> nights, std::span<const Stair> stairs) {
  // As if this many more nights had borne the first estimate out.
  constexpr double kPriorNights = 10;
  double count = kPriorNights - static_cast<double>(stairs.size());
  double squares = kPriorNights;
  double products = 0;
  for (const Stair& stair : stairs) {
    double previous = 0;
    for (const Night& night : nights.subspan(stair.begin, stair.end - stair.begin)) {
      const double here = distance(night, stair.level);
      if (std::abs(here) > kSpell) continue;
      ++count;
      squares += square(here);
      products += here * std::exchange(previous, here);
    }
  }
  const double factor = std::max(0.9, std::sqrt(squares / std::max(count, 1.0)));
  for (Night& night : nights) night.noise *= factor;
  // Each stair takes up some of the lingering, and so hides it.
  const double hidden = std::min(0.15, 3 * static_cast<double>(stairs.size()) / static_cast<double>(nights.size()));
  const double correlation = std::clamp(products / squares + hidden, 0.0, 0.8);
  return (1 + correlation) / (1 - correlation);
}

std::vector<std::size_t> weigh_nights(std::span<Night> nights, std::span<const Stair> stairs) {
  std::vector<std::size_t> cuts;
  for (const Stair& stair : stairs) {
    cuts.push_back(stair.begin);
    for (std::size_t index = stair.begin; index < stair.end;) {
      const std::size_t length = spell_length(nights.subspan(index, stair.end - index), stair.level);
      if (length >= kLeastNights) {
        weigh_around(nights.subspan(cuts.back(), index - cuts.back()), stair.level);
        weigh_spell(nights.subspan(index, length), index + length < nights.size());
        cuts.insert(cuts.end(), {index, index + length});
      }
      index += std::max<std::size_t>(length, 1);
    }
    weigh_around(nights.subspan(cuts.back(), stair.end - cuts.back()), stair.level);
  }
  return cuts;
}

}  // namespace meshci::regression
