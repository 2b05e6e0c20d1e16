#pragma once

#include <optional>

#include "analysis/regression/series/pieces.h"
#include "common/core/change.h"

namespace meshci::regression {

// Returns the piece's value on one night. For a flat piece that is its median, and so a value as it was printed.
double level_of(const Nights& series, const Piece& piece, std::size_t index);

// Returns the confirmed change between two neighbouring pieces, unless they join up or differ too little.
std::optional<Change> step_between(const Nights& series, const Piece& left, const Piece& right, double inflation);

// Returns the last nights of the series as a suspected change, if they are far from its last piece.
std::optional<Change> suspect_after(const Nights& series, const Piece& piece);

}  // namespace meshci::regression
