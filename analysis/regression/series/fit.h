#pragma once

#include <span>

#include "analysis/regression/series/series.h"

namespace meshci::regression {

// The sums for a weighted least-squares line through some nights. They are taken about the means, since raw sums would
// lose noise that is a billionth of the level.
struct Fit {
  std::size_t count = 0;  // Outliers are not counted.
  double weight = 0;
  double time = 0;
  double value = 0;
  double time_time = 0;
  double time_value = 0;
  double value_value = 0;

  void add(const Fit& other) {
    if (other.count == 0) return;
    const double share = other.weight / (weight + other.weight);
    const double later = other.time - time;
    const double higher = other.value - value;
    time_time += other.time_time + weight * share * later * later;
    time_value += other.time_value + weight * share * later * higher;
    value_value += other.value_value + weight * share * higher * higher;
    // The mean is updated from the heavier side, which keeps a level of exactly 0 exact.
    value = share < 0.5 ? value + share * higher : other.value - weight / (weight + other.weight) * higher;
    time += share * later;
    weight += other.weight;
    count += other.count;
  }

  double slope() const { return time_time > 0 ? time_value / time_time : 0; }
};

inline Fit fit_of(std::span<const Night> nights, std::size_t begin, std::size_t end) {
  Fit fit;
  for (std::size_t index = begin; index < end; ++index) {
    const Night& night = nights[index];
    if (night.weight > 0) fit.add({1, night.weight, static_cast<double>(index), night.value});
  }
  return fit;
}

}  // namespace meshci::regression
