#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace meshci::regression {

// A level needs this many nights. Fewer are bad nights.
constexpr std::size_t kLeastNights = 3;

struct Night {
  double value = 0;
  double noise = 0;   // The standard deviation of values around here. Above 0.
  double weight = 0;  // In a fit: the inverse of its variance, or 0 for a bad night.
};

struct Nights {
  std::vector<Night> nights;
  double quantum = 0;  // The gap between neighbouring printed values, or 0 if no rounding shows.

  // Rounding alone can move a value by one quantum.
  bool is_beyond_rounding(double size) const { return size > 1.5 * quantum; }
};

inline double square(double number) { return number * number; }

// The lower of the middle two, so that it is one of the numbers. There is at least one.
inline double median_of(std::vector<double> numbers) {
  const auto middle = numbers.begin() + (std::ssize(numbers) - 1) / 2;
  std::ranges::nth_element(numbers, middle);
  return *middle;
}

}  // namespace meshci::regression
