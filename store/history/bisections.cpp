#include "store/history/bisections.h"

#include <algorithm>

#include "common/core/json.h"
#include "common/platform/git.h"

namespace meshci::history {

std::optional<Bisection> find_bisection(const store::Store& store, const BisectionGoal& goal) {
  std::optional<Bisection> found;
  const std::string wanted = encode(goal);
  for (Bisection& one : store.bisections.all()) {
    if (encode(one.goal) == wanted) found = std::move(one);
  }
  return found;
}

bool found_between(const Bisection& bisection, const std::string& from, const std::string& to) {
  const BisectionGoal& goal = bisection.goal;
  if (!bisection.culprit) return false;
  if (!goal.values.empty()) return goal.commit == to;
  const std::string& commit = bisection.culprit->candidate;
  if (std::minmax(goal.good, goal.bad) == std::minmax(from, to) || (commit == to && from != to)) return true;
  if (from.empty()) return goal.bad == to;
  const auto is_in = [&](const std::string& end) { return platform::git_merge_base(goal.tree, commit, end) == commit; };
  return is_in(to) && !is_in(from);
}

}  // namespace meshci::history
