#include "analysis/regression/series/stages.h"

namespace meshci::regression {
namespace {

constexpr double kLeastDrift = 2.5;  // In units of the noise.
constexpr std::size_t kLongestPause = 45;

// Lists each slope, and each step between flat pieces. Rounding turns a slow ramp into steps too small to confirm.
std::vector<Change> moves_in(const Nights& series, std::span<const Piece> pieces) {
  std::vector<Change> moves;
  for (std::size_t index = 0; index < pieces.size(); ++index) {
    const Piece& piece = pieces[index];
    if (piece.is_sloped) {
      moves.push_back({ChangeKind::drift, piece.begin, piece.end - 1, piece.at(piece.begin), piece.at(piece.end - 1)});
    } else if (index > 0 && !pieces[index - 1].is_sloped) {
      moves.push_back({ChangeKind::drift, piece.begin, piece.begin, level_of(series, pieces[index - 1], piece.begin),
                       level_of(series, piece, piece.begin)});
    }
  }
  return moves;
}

bool continues(const Change& drift, const Change& move) {
  return rises(drift) == rises(move) && move.index - drift.last <= kLongestPause;
}

}  // namespace

std::vector<Change> find_drifts(const Nights& series, std::span<const Piece> pieces) {
  std::vector<Change> drifts;
  for (const Change& move : moves_in(series, pieces)) {
    if (drifts.empty() || !continues(drifts.back(), move)) {
      drifts.push_back(move);
    } else {
      drifts.back().last = move.last;
      drifts.back().after = move.after;
    }
  }
  std::erase_if(drifts, [&](const Change& drift) {
    const double size = size_of(drift);
    const double noise = series.nights[(drift.index + drift.last) / 2].noise;
    return drift.last - drift.index + 1 < kLeastSlopeNights || size < kLeastDrift * noise ||
           !series.is_beyond_rounding(size);
  });
  return drifts;
}

}  // namespace meshci::regression
