#include <cmath>

#include "analysis/regression/series/stages.h"

namespace meshci::regression {
namespace {

// These are in units of the noise.
constexpr double kPlainStep = 2.2;
constexpr double kLeastStep = 1;
constexpr double kOffLevel = 3;
constexpr double kSuspect = 4.5;
constexpr double kFarOff = 12;

constexpr double kLeastShareOfStep = 0.1;

// These are in standard errors. A small step needs more, since autocorrelated noise produces many small steps.
constexpr double kSureOfPlainStep = 4.4;
constexpr double kSureOfSmallStep = 7;

}  // namespace

double level_of(const Nights& series, const Piece& piece, std::size_t index) {
  if (piece.is_sloped) return piece.at(index);
  std::vector<double> good;
  for (const Night& night : std::span(series.nights).subspan(piece.begin, piece.end - piece.begin)) {
    if (night.weight > 0) good.push_back(night.value);
  }
  return good.empty() ? piece.fit.value : median_of(std::move(good));
}

std::optional<Change> step_between(const Nights& series, const Piece& left, const Piece& right, double inflation) {
  const std::size_t index = right.begin;
  // A real step separates the two lines on both sides of the cut. Lines that merely bend part on one side only.
  const double early = right.at(index - 1) - left.at(index - 1);
  const double late = right.at(index) - left.at(index);
  const double size = early * late > 0 ? std::min(std::abs(early), std::abs(late)) : 0;
  const double noise = std::max(series.nights[index - 1].noise, series.nights[index + 1].noise);
  const double error = std::sqrt(inflation * (left.variance_at(index) + right.variance_at(index)));
  const double needed = size >= kPlainStep * noise ? kSureOfPlainStep : kSureOfSmallStep;
  if (size < kLeastStep * noise || size < needed * error) return std::nullopt;
  Change step{.index = index, .before = level_of(series, left, index - 1), .after = level_of(series, right, index)};
  if (!series.is_beyond_rounding(std::abs(step.after - step.before))) return std::nullopt;
  // The first nights of a much noisier level can look like outliers of the old one, so the step is moved back over
  // them.
  const double far = std::max(kFarOff * series.nights[left.begin].noise, kLeastShareOfStep * size);
  const double side = std::copysign(1.0, step.after - step.before);
  while (step.index > left.begin + kLeastNights &&
         side * (series.nights[step.index - 1].value - left.at(step.index - 1)) > far)
    --step.index;
  return step;
}

std::optional<Change> suspect_after(const Nights& series, const Piece& piece) {
  const std::vector<Night>& nights = series.nights;
  const auto distance = [&](std::size_t index) {
    return (nights[index].value - piece.at(index)) / std::sqrt(square(nights[index].noise) + piece.variance_at(index));
  };
  const std::size_t last = nights.size() - 1;
  const double side = std::copysign(1.0, distance(last));
  std::size_t first = nights.size();
  double furthest = 0;
  while (first > piece.begin + kLeastNights && side * distance(first - 1) > kOffLevel) {
    furthest = std::max(furthest, side * distance(--first));
  }
  // With few nights behind it, the noise is itself in doubt.
  if (furthest <= kSuspect * (1 + 3 / static_cast<double>(first))) return std::nullopt;
  const double before = level_of(series, piece, first - 1);
  const double after = nights[last].value;
  if (!series.is_beyond_rounding(std::abs(after - before))) return std::nullopt;
  return Change{ChangeKind::suspect, first, last, before, after};
}

}  // namespace meshci::regression
