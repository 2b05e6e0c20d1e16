#pragma once

#include <span>
#include <vector>

#include "analysis/regression/series/series.h"
#include "analysis/regression/series/segments.h"

namespace meshci::regression {

// Corrects the noise by how far the nights lie from their stairs. Moves understate noise that lingers for some nights.
// Returns by what factor such lingering raises the variance of a long mean, which is at least 1.
double correct_noise(std::span<Night> nights, std::span<const Stair> stairs);

// Sets each night's weight. Returns where a level may begin, in order: at each stair, and around each spell of nights
// that is too long for bad nights and too short for a stair.
std::vector<std::size_t> weigh_nights(std::span<Night> nights, std::span<const Stair> stairs);

}  // namespace meshci::regression
