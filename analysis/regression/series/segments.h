#pragma once

#include <span>
#include <vector>

#include "analysis/regression/series/series.h"

namespace meshci::regression {

// However far a night is from its level, it costs no more than one that is this many times the noise away.
constexpr double kLossBound = 2.7;

struct Segment {
  std::size_t begin = 0;
  std::size_t end = 0;
  double level = 0;
};

// Cuts the nights into flat segments, for the least bounded loss plus a penalty for each cut. A ramp gives many.
std::vector<Segment> find_segments(std::span<const Night> nights);

}  // namespace meshci::regression
