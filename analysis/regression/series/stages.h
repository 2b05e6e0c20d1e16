#pragma once

// The stages by which changes.cpp finds the changes of a series.

#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "analysis/regression/series/pieces.h"
#include "analysis/regression/series/series.h"
#include "common/core/change.h"

namespace meshci::regression {

inline double size_of(const Change& change) { return std::abs(change.after - change.before); }
inline bool rises(const Change& change) { return change.after > change.before; }

// ../changes.cpp
// Runs the stages from noise.cpp on, which take a series for one level at a time, with noise about it.
std::vector<Change> changes_about_one_level(std::span<const double> values);

// modes.cpp
// If the series keeps flipping between two levels, as it does on two kinds of node, returns the changes of each.
std::optional<std::vector<Change>> changes_of_two_modes(std::span<const double> values);

// jumps.cpp
// If the series holds each value for some nights, returns its changes when each value counts once.
std::optional<std::vector<Change>> changes_of_held_values(std::span<const double> values);

// Where a series jumps up and down every few nights, its jumps are its noise. This leaves out the ordinary ones.
std::vector<Change> without_ordinary_jumps(std::span<const double> values, std::vector<Change> changes);

// noise.cpp
// Estimates the noise of each of two or more values, from the moves from night to night. A step or an outlier spoils
// only one or two of those. Weights are left unset.
Nights measure_noise(std::span<const double> values);

// Whether moves of this size come from rounding: it is one unit of the last digit, or three or more values lie on a
// grid of it.
bool is_rounded_to(double step, std::span<const double> values);

// segments.cpp
// However far a night is from its level, it costs no more than one that is this many times the noise away.
constexpr double kLossBound = 2.7;

struct Segment {
  std::size_t begin = 0;
  std::size_t end = 0;
  double level = 0;
};

// Cuts the nights into flat segments, for the least bounded loss plus a penalty for each cut. A ramp gives many.
std::vector<Segment> find_segments(std::span<const Night> nights);

// weights.cpp
// Corrects the noise by how far the nights lie from their segments, since moves understate autocorrelated noise.
// Returns the factor, at least 1, by which autocorrelation inflates the variance of a long mean.
double correct_noise(std::span<Night> nights, std::span<const Segment> segments);

// Sets each night's weight. Returns where a level may begin, in order: at each segment, and at both ends of each
// excursion, which is a stretch too long to be outliers and too short to be a segment.
std::vector<std::size_t> weigh_nights(std::span<Night> nights, std::span<const Segment> segments);

// steps.cpp
// Returns the piece's value on one night. For a flat piece that is its median, and so a value as it was printed.
double level_of(const Nights& series, const Piece& piece, std::size_t index);

// Returns the confirmed change between two neighbouring pieces, unless they join up or differ too little.
std::optional<Change> step_between(const Nights& series, const Piece& left, const Piece& right, double inflation);

// Returns the last nights of the series as a suspected change, if they are far from its last piece.
std::optional<Change> suspect_after(const Nights& series, const Piece& piece);

// drift.cpp
// Finds the drifts in neighbouring pieces that have no confirmed change between them.
std::vector<Change> find_drifts(const Nights& series, std::span<const Piece> pieces);

}  // namespace meshci::regression
