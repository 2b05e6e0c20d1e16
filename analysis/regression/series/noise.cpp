#include "analysis/regression/series/noise.h"

#include <cmath>
#include <numbers>

#include "analysis/regression/series/rounding.h"

namespace meshci::regression {
namespace {

constexpr double kMedianMove = 0.954;  // Of normal noise, in standard deviations.
constexpr double kWildMove = 4;

// A part of the series has a noise of its own if most of the moves in a window are this far from the usual one.
constexpr std::size_t kHalfWindow = 8;
constexpr double kLouder = 2;
constexpr double kQuieter = 0.1;

// Below this share of a value, a difference comes from the order of a sum.
constexpr double kLeastShare = 1e-9;
constexpr double kLeastNoise = 1e-60;

// The root mean square of the moves that the median shows to be ordinary, which scatters less than the median does.
double noise_of(std::span<const double> moves, double quantum) {
  double rough = median_of({moves.begin(), moves.end()}) / kMedianMove;
  if (rough == 0) {  // Most nights repeat the one before, yet the others may be too many for bad nights.
    std::vector<double> real(moves.begin(), moves.end());
    std::erase(real, 0.0);
    if (real.size() >= 5 && real.size() * 3 >= moves.size()) rough = median_of(real) / 2;
  }
  const double least = quantum / 3;
  double sum = 0;
  double count = 0;
  for (const double move : moves) {
    if (move > kWildMove * std::max(rough, least)) continue;
    sum += square(move);
    ++count;
  }
  if (count == 0) return least;
  // A few moves can all be small by chance.
  const double doubt = 1 + 12 / square(count);
  return std::max(least, doubt * std::sqrt(sum / count) / std::numbers::sqrt2);
}

enum class Loudness { quieter, usual, louder };

std::vector<Loudness> loudness_of(std::span<const double> moves, double usual) {
  std::vector<std::size_t> louder(moves.size() + 1);
  std::vector<std::size_t> quieter(moves.size() + 1);
  for (std::size_t index = 0; index < moves.size(); ++index) {
    louder[index + 1] = louder[index] + (moves[index] > kLouder * usual ? 1 : 0);
    quieter[index + 1] = quieter[index] + (moves[index] > 0 && moves[index] < kQuieter * usual ? 1 : 0);
  }
  std::vector<Loudness> loudness(moves.size(), Loudness::usual);
  for (std::size_t index = 0; index < moves.size(); ++index) {
    const std::size_t begin = index - std::min(index, kHalfWindow);
    const std::size_t end = std::min(moves.size(), index + kHalfWindow + 1);
    const std::size_t most = std::max<std::size_t>((end - begin) / 2, 6);
    if (louder[end] - louder[begin] > most) loudness[index] = Loudness::louder;
    if (quieter[end] - quieter[begin] > most) loudness[index] = Loudness::quieter;
  }
  return loudness;
}

// The noise of the night that each move leads to. An error that grows a thousandfold takes its noise with it.
std::vector<double> noise_by_part(std::span<const double> moves, double quantum) {
  const double usual = noise_of(moves, quantum);
  const std::vector<Loudness> loudness = loudness_of(moves, usual);
  std::vector<double> noise(moves.size(), usual);
  for (std::size_t begin = 0, end = 0; begin < moves.size(); begin = end) {
    while (end < moves.size() && loudness[end] == loudness[begin]) ++end;
    if (loudness[begin] == Loudness::usual) continue;
    const bool is_last = moves.size() - end < 4;  // The windows at the end are too short to have a majority.
    if (is_last) end = moves.size();
    if (end - begin < 6) continue;
    std::ranges::fill(std::span(noise).subspan(begin, end - begin),
                      noise_of(moves.subspan(begin, end - begin), quantum));
  }
  return noise;
}

}  // namespace

Nights measure_noise(std::span<const double> values) {
  std::vector<double> sizes(values.size());
  std::ranges::transform(values, sizes.begin(), [](double value) { return std::abs(value); });
  const double level = median_of(std::move(sizes));
  std::vector<double> moves(values.size() - 1);
  for (std::size_t index = 0; index < moves.size(); ++index) moves[index] = std::abs(values[index + 1] - values[index]);

  Nights series{.quantum = quantum_of(values, moves, level)};
  const std::vector<double> noise = noise_by_part(moves, series.quantum);
  series.nights.reserve(values.size());
  for (std::size_t index = 0; index < values.size(); ++index) {
    const double least = std::max(kLeastNoise, kLeastShare * std::max(level, std::abs(values[index])));
    series.nights.push_back({.value = values[index], .noise = std::max(least, noise[index == 0 ? 0 : index - 1])});
  }
  return series;
}

}  // namespace meshci::regression
