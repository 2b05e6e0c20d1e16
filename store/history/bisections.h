#pragma once

#include <optional>
#include <string>

#include "common/core/bisection.h"
#include "store/sql/store.h"

namespace meshci::history {

// Returns the latest bisection with the same goal.
std::optional<Bisection> find_bisection(const store::Store& store, const BisectionGoal& goal);

// Whether its culprit came after one commit, which may be unknown, and no later than another. The same fault can have
// another culprit on another branch, or at another time.
bool found_between(const Bisection& bisection, const std::string& from, const std::string& to);

}  // namespace meshci::history
