#pragma once

#include <span>
#include <vector>

#include "analysis/regression/series/segments.h"
#include "analysis/regression/series/series.h"

namespace meshci::regression {

// Corrects the noise by how far the nights lie from their segments, since moves understate autocorrelated noise.
// Returns the factor, at least 1, by which autocorrelation inflates the variance of a long mean.
double correct_noise(std::span<Night> nights, std::span<const Segment> segments);

// Sets each night's weight. Returns where a level may begin, in order: at each segment, and at both ends of each
// excursion, which is a stretch too long to be outliers and too short to be a segment.
std::vector<std::size_t> weigh_nights(std::span<Night> nights, std::span<const Segment> segments);

}  // namespace meshci::regression
