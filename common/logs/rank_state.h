#pragma once

#include <string>

#include "common/core/observations.h"

namespace meshci::logs {

// "is asleep", "waits on a socket"
const char* describe(Doing doing);

// Its innermost frame, and if that is PyTorch's, the innermost that is not. Empty without a stack.
std::string place_in(const std::vector<std::string>& stack);

// One line, with all but the rest of its stack: "rank 2 is asleep in load (data.py:40); CPU 0%; ..."
std::string describe(const RankState& state, int node);

}  // namespace meshci::logs
