#include <algorithm>
#include <cmath>

#include <climits>

#include "scheduler/policy/bisect.h"

namespace meshci::policy {
namespace {

// Five bad runs against five good ones have one chance in 252. A candidate that fails its test shows that results vary,
// and more tests then follow, each of them after every run. Their stricter limit keeps the sum under one in a hundred.
constexpr double kLuckIfSteady = 1.0 / 250;
constexpr double kLuckIfMixed = 1.0 / 2000;

double log_of_choices(int all, int chosen) {
  double sum = 0;
  for (int index = 1; index <= chosen; ++index) sum += std::log(static_cast<double>(all - chosen + index) / index);
  return sum;
}

}  // namespace

double chance_of_luck(Tally worse, Tally better) {
  const int bad = worse.bad + better.bad;
  const double log_of_all = log_of_choices(worse.runs() + better.runs(), bad);
  double chance = 0;
  for (int own = worse.bad; own <= std::min(bad, worse.runs()); ++own)
    chance += std::exp(log_of_choices(worse.runs(), own) + log_of_choices(better.runs(), bad - own) - log_of_all);
  return chance;
}

Confirmation confirm(const Judgement& judgement, std::size_t first, const std::set<std::size_t>& before,
                     bool finds_fix) {
  const std::vector<Tally>& tallies = judgement.tallies;
  std::set<std::size_t> open;
  for (const std::size_t other : before) {
    const double chance =
        finds_fix ? chance_of_luck(tallies[other], tallies[first]) : chance_of_luck(tallies[first], tallies[other]);
    if (chance <= (judgement.is_mixed ? kLuckIfMixed : kLuckIfSteady)) continue;
    if (judgement.exhausted.contains(first) && judgement.exhausted.contains(other)) return {.is_given_up = true};
    open.insert({first, other});
  }
  // The runs of one cannot make up for the other having hardly any.
  const auto is_stuck = [&](std::size_t index) {
    return judgement.exhausted.contains(index) && tallies[index].runs() < 2;
  };
  if (std::ranges::any_of(open, is_stuck)) return {.is_given_up = true};
  std::erase_if(open, [&](std::size_t index) { return judgement.exhausted.contains(index); });
  int fewest = INT_MAX;
  for (const std::size_t index : open) fewest = std::min(fewest, tallies[index].runs());
  Confirmation next;
  std::copy_if(open.rbegin(), open.rend(), std::back_inserter(next.to_repeat),
               [&](std::size_t index) { return tallies[index].runs() == fewest; });
  return next;
}

}  // namespace meshci::policy
