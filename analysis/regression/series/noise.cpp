#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "analysis/regression/series/stages.h"

namespace meshci::regression {
namespace {

constexpr double kMedianMove = 0.954;  // The median difference between two normal values, in standard deviations.
constexpr double kOutlierMove = 4;

// A part of the series gets its own noise if most moves in a window are this many times the usual one.
constexpr std::size_t kHalfWindow = 8;
constexpr double kHigherNoise = 2;
constexpr double kLowerNoise = 0.1;

// A difference below this share of a value is floating-point rounding.
constexpr double kLeastShare = 1e-9;
constexpr double kLeastNoise = 1e-60;

// Estimates the noise as the root mean square of the ordinary moves, which is steadier than their median. The median
// only decides which moves are ordinary.
double noise_of(std::span<const double> moves, double rounding_step) {
  double rough = median_of({moves.begin(), moves.end()}) / kMedianMove;
  if (rough == 0) {  // Most nights repeat the one before, but the others may be too many to be outliers.
    std::vector<double> real(moves.begin(), moves.end());
    std::erase(real, 0.0);
    if (real.size() >= 5 && real.size() * 3 >= moves.size()) rough = median_of(real) / 2;
  }
  const double least = rounding_step / 3;
  double sum = 0;
  double count = 0;
  for (const double move : moves) {
    if (move > kOutlierMove * std::max(rough, least)) continue;
    sum += square(move);
    ++count;
  }
  if (count == 0) return least;
  // A few moves can all be small by chance.
  const double doubt = 1 + 12 / square(count);
  return std::max(least, doubt * std::sqrt(sum / count) / std::numbers::sqrt2);
}

enum class NoiseLevel { lower, usual, higher };

std::vector<NoiseLevel> noise_levels_of(std::span<const double> moves, double usual) {
  std::vector<std::size_t> higher(moves.size() + 1);
  std::vector<std::size_t> lower(moves.size() + 1);
  for (std::size_t index = 0; index < moves.size(); ++index) {
    higher[index + 1] = higher[index] + (moves[index] > kHigherNoise * usual ? 1 : 0);
    lower[index + 1] = lower[index] + (moves[index] > 0 && moves[index] < kLowerNoise * usual ? 1 : 0);
  }
  std::vector<NoiseLevel> levels(moves.size(), NoiseLevel::usual);
  for (std::size_t index = 0; index < moves.size(); ++index) {
    const std::size_t begin = index - std::min(index, kHalfWindow);
    const std::size_t end = std::min(moves.size(), index + kHalfWindow + 1);
    const std::size_t most = std::max<std::size_t>((end - begin) / 2, 6);
    if (higher[end] - higher[begin] > most) levels[index] = NoiseLevel::higher;
    if (lower[end] - lower[begin] > most) levels[index] = NoiseLevel::lower;
  }
  return levels;
}

// Returns the noise of the night that each move leads to. It varies, since noise grows with a value that grows a
// thousandfold.
std::vector<double> noise_by_part(std::span<const double> moves, double rounding_step) {
  const double usual = noise_of(moves, rounding_step);
  const std::vector<NoiseLevel> levels = noise_levels_of(moves, usual);
  std::vector<double> noise(moves.size(), usual);
  for (std::size_t begin = 0, end = 0; begin < moves.size(); begin = end) {
    while (end < moves.size() && levels[end] == levels[begin]) ++end;
    if (levels[begin] == NoiseLevel::usual) continue;
    const bool is_last = moves.size() - end < 4;  // The windows at the end are too short to have a majority.
    if (is_last) end = moves.size();
    if (end - begin < 6) continue;
    std::ranges::fill(std::span(noise).subspan(begin, end - begin),
                      noise_of(moves.subspan(begin, end - begin), rounding_step));
  }
  return noise;
}

bool is_whole(double number) { return std::abs(number - std::round(number)) < 1e-4; }

// Returns whether the move is one unit of the last decimal place of all the values.
bool is_last_digit(double move, std::span<const double> values) {
  const double unit = std::pow(10.0, std::round(std::log10(move)));
  return std::abs(move / unit - 1) < 1e-4 &&
         std::ranges::all_of(values, [&](double value) { return is_whole(value / unit); });
}

// Returns the step to which a series was rounded, or 0 if no rounding shows. `moves` are the sizes of the differences
// from night to night, and `level` is the size of a typical value.
double rounding_step_of(std::span<const double> values, std::span<const double> moves, double level) {
  double least = std::numeric_limits<double>::infinity();
  for (const double move : moves) {
    if (move > 1e-12 * level) least = std::min(least, move);
  }
  if (std::isinf(least)) return 0;
  // The least move may be the one real step of a steady series, so it takes more to call it rounding.
  const auto times = std::ranges::count_if(moves, [&](double move) { return std::abs(move / least - 1) < 0.01; });
  if (times >= 4 && times * 10 >= std::ssize(moves)) return least;
  if (!is_last_digit(least, values)) return 0;
  // 40 and 41 may have been printed as 40.00 and 41.00, and 1e-7 to 2e-7 is a doubling.
  const bool is_fine = least < 0.011 && least <= 0.05 * level;
  return is_fine || times >= 4 || (times >= 2 && least <= 0.01 * level) ? least : 0;
}

}  // namespace

bool is_rounded_to(double step, std::span<const double> values) {
  const auto [low, high] = std::ranges::minmax(values);
  const auto is_on_grid = [&, origin = low](double value) { return is_whole((value - origin) / step); };
  return is_last_digit(step, values) || (high - low > 1.5 * step && std::ranges::all_of(values, is_on_grid));
}

Nights measure_noise(std::span<const double> values) {
  std::vector<double> sizes(values.size());
  std::ranges::transform(values, sizes.begin(), [](double value) { return std::abs(value); });
  const double level = median_of(std::move(sizes));
  std::vector<double> moves(values.size() - 1);
  for (std::size_t index = 0; index < moves.size(); ++index) moves[index] = std::abs(values[index + 1] - values[index]);

  Nights series{.rounding_step = rounding_step_of(values, moves, level)};
  const std::vector<double> noise = noise_by_part(moves, series.rounding_step);
  series.nights.reserve(values.size());
  for (std::size_t index = 0; index < values.size(); ++index) {
    const double least = std::max(kLeastNoise, kLeastShare * std::max(level, std::abs(values[index])));
    series.nights.push_back({.value = values[index], .noise = std::max(least, noise[index == 0 ? 0 : index - 1])});
  }
  return series;
}

}  // namespace meshci::regression
