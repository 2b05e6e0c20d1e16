#pragma once

#include <span>
#include <vector>

#include "analysis/regression/series/fit.h"
#include "analysis/regression/series/series.h"

namespace meshci::regression {

constexpr std::size_t kLeastSlopeNights = 8;

// Nights that lie on one line. The line is flat unless a slope lowers the error by more than its penalty.
struct Piece {
  std::size_t begin = 0;
  std::size_t end = 0;
  bool is_sloped = false;
  Fit fit;

  double at(std::size_t index) const { return fit.value + (is_sloped ? fit.slope() * from_middle(index) : 0); }
  double variance_at(std::size_t index) const {
    return 1 / fit.weight + (is_sloped ? square(from_middle(index)) / fit.time_time : 0);
  }
  double from_middle(std::size_t index) const { return static_cast<double>(index) - fit.time; }
};

// Covers the weighted nights with pieces, for the least squared error plus penalties, which `inflation` multiplies.
// `cuts` are the likely boundaries. The result is empty if too few nights are good.
std::vector<Piece> find_pieces(std::span<const Night> nights, std::vector<std::size_t> cuts, double inflation);

}  // namespace meshci::regression
