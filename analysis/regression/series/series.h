#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace meshci::regression {

// A new level needs this many nights. Fewer are outliers.
constexpr std::size_t kLeastNights = 3;

struct Night {
  double value = 0;
  double noise = 0;   // The standard deviation of values near this night. It is above 0.
  double weight = 0;  // Its weight in a fit: the inverse of its variance, or 0 for an outlier.
};

struct Nights {
  std::vector<Night> nights;
  double rounding_step = 0;  // The gap between neighbouring printed values, or 0 if no rounding shows.

  // Rounding alone can move a value by one step.
  bool is_beyond_rounding(double size) const { return size > 1.5 * rounding_step; }
};

inline double square(double number) { return number * number; }

// Returns the median of one or more numbers. Of two middle ones it takes the lower, so the result is a printed value.
inline double median_of(std::vector<double> numbers) {
  const auto middle = numbers.begin() + (std::ssize(numbers) - 1) / 2;
  std::ranges::nth_element(numbers, middle);
  return *middle;
}

}  // namespace meshci::regression
