#include "analysis/regression/series/pieces.h"

#include <cmath>
#include <limits>

#include "analysis/regression/series/stages.h"

namespace meshci::regression {
namespace {

constexpr double kCutPenalty = 16;
constexpr double kSlopePenalty = 9.5;
// A piece that starts where the last one ended has one parameter fewer, so its penalty is cut by up to this much.
constexpr double kJoinDiscount = 7;

// A ramp need not start at a cut, so this many more places are tried, evenly spread.
constexpr std::size_t kExtraCuts = 24;
constexpr std::size_t kWidestStride = 16;
constexpr std::size_t kMostOpenPieces = 32;

constexpr double kNever = std::numeric_limits<double>::infinity();

// The cheapest segmentation of the nights so far that ends with this piece.
struct Path {
  Piece piece;
  std::size_t previous = 0;  // Which of the cuts the piece begins at.
  double cost = kNever;
};

double join_discount(const Path& before, const Piece& piece) {
  if (before.piece.fit.count == 0 || !(before.piece.is_sloped || piece.is_sloped)) return 0;
  const std::size_t at = piece.begin;
  const double gap =
      square(piece.at(at) - before.piece.at(at)) / (piece.variance_at(at) + before.piece.variance_at(at));
  return std::max(0.0, kJoinDiscount - gap);
}

// Sets the path's cost, and makes its piece flat or sloped, whichever is cheaper.
void set_cost(Path& path, const Path& before, double inflation) {
  Piece& piece = path.piece;
  const Fit& fit = piece.fit;
  if (fit.count < kLeastNights) return;
  piece.is_sloped = false;
  path.cost = before.cost + fit.value_value + inflation * (kCutPenalty - join_discount(before, piece));
  const double gain = fit.slope() * fit.time_value;
  if (fit.count < kLeastSlopeNights || gain < kSlopePenalty) return;
  piece.is_sloped = true;
  const double cost =
      before.cost + fit.value_value - gain + inflation * (kCutPenalty + kSlopePenalty - join_discount(before, piece));
  piece.is_sloped = cost < path.cost;
  path.cost = std::min(cost, path.cost);
}

std::vector<Piece> cheapest_pieces(std::span<const Night> nights, std::span<const std::size_t> cuts, double inflation) {
  std::vector<Path> best_at(cuts.size());
  best_at[0].cost = 0;
  std::vector<Path> open;
  for (std::size_t cut = 1; cut < cuts.size(); ++cut) {
    if (best_at[cut - 1].cost < kNever) open.push_back({.piece = {.begin = cuts[cut - 1]}, .previous = cut - 1});
    const Fit block = fit_of(nights, cuts[cut - 1], cuts[cut]);
    for (Path& path : open) {
      path.piece.end = cuts[cut];
      path.piece.fit.add(block);
      set_cost(path, best_at[path.previous], inflation);
    }
    best_at[cut] = *std::ranges::min_element(open, {}, &Path::cost);
    if (open.size() > kMostOpenPieces) {  // The newest pieces are kept, since they are still too short for a slope.
      open.erase(std::ranges::max_element(open.begin(), open.end() - kLeastSlopeNights, {}, &Path::cost));
    }
  }
  if (best_at.back().cost == kNever) return {};
  std::vector<Piece> pieces;
  for (std::size_t cut = cuts.size() - 1; cut > 0; cut = best_at[cut].previous) pieces.push_back(best_at[cut].piece);
  std::ranges::reverse(pieces);
  return pieces;
}

// This is the bounded loss plus a slowly growing term, so that a night far from two pieces goes to the nearer one.
double loss(const Night& night, double expected) {
  const double distance = std::abs(night.value - expected) / night.noise;
  return distance < kLossBound ? square(distance) : square(kLossBound) + 0.01 * std::log(distance / kLossBound);
}

// Moves the cut between two pieces to the night that suits their lines best.
void refine_cut(std::span<const Night> nights, Piece& left, Piece& right, std::size_t reach) {
  const std::size_t first = std::max(left.begin + kLeastNights, right.begin - std::min(right.begin, reach));
  const std::size_t last = std::min(right.end - kLeastNights, right.begin + reach);
  std::size_t best = first;
  double cost = 0;
  double least = 0;
  for (std::size_t index = first; index < last; ++index) {
    cost += loss(nights[index], left.at(index)) - loss(nights[index], right.at(index));
    if (cost >= least) continue;
    least = cost;
    best = index + 1;
  }
  left.end = right.begin = best;
}

}  // namespace

std::vector<Piece> find_pieces(std::span<const Night> nights, std::vector<std::size_t> cuts, double inflation) {
  const std::size_t stride = std::clamp<std::size_t>(nights.size() / kExtraCuts, 2, kWidestStride);
  for (std::size_t cut = 0; cut < nights.size(); cut += stride) cuts.push_back(cut);
  cuts.push_back(nights.size());
  std::ranges::sort(cuts);
  cuts.erase(std::ranges::unique(cuts).begin(), cuts.end());

  std::vector<Piece> pieces = cheapest_pieces(nights, cuts, inflation);
  for (std::size_t index = 1; index < pieces.size(); ++index)
    refine_cut(nights, pieces[index - 1], pieces[index], stride);
  return pieces;
}

}  // namespace meshci::regression
