#pragma once

#include <span>
#include <vector>

#include "analysis/regression/series/pieces.h"
#include "common/core/change.h"

namespace meshci::regression {

// Finds the drifts in neighbouring pieces that have no confirmed change between them.
std::vector<Change> find_drifts(const Nights& series, std::span<const Piece> pieces);

}  // namespace meshci::regression
