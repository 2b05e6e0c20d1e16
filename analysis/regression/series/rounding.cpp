#include "analysis/regression/series/rounding.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace meshci::regression {
namespace {

bool is_whole(double number) { return std::abs(number - std::round(number)) < 1e-4; }

// Returns whether the move is one unit of the last decimal place of all the values.
bool is_last_digit(double move, std::span<const double> values) {
  const double unit = std::pow(10.0, std::round(std::log10(move)));
  return std::abs(move / unit - 1) < 1e-4 &&
         std::ranges::all_of(values, [&](double value) { return is_whole(value / unit); });
}

}  // namespace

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

}  // namespace meshci::regression
