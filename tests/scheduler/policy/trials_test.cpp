#include "scheduler/policy/trials.h"

#include <gtest/gtest.h>

namespace meshci::policy {
namespace {

std::string tried_of(const std::vector<TrialCandidate>& candidates, double gpu_hours) {
  const auto out = sitting_out(candidates, gpu_hours);
  std::string names;
  for (const TrialCandidate& one : candidates) names += out.contains(one.name) ? "" : one.name;
  return names;
}

TEST(Trials, AJobIsTriedInOneRunOfSoManyAndInEachWhileItMends) {
  const auto candidate = [](const char* name, int every, int rested, int passes) {
    return TrialCandidate{.name = name, .every = every, .rested = rested, .passes = passes, .passes_needed = 3};
  };
  EXPECT_EQ(tried_of({candidate("a", 7, 5, 0), candidate("b", 7, 6, 0), candidate("c", 7, 0, 1),
                      candidate("d", 7, 0, 3), candidate("e", 0, 99, 1), candidate("f", 1, 0, 0)},
                     1),
            "bcf");
  EXPECT_EQ(sitting_out({candidate("a", 7, 2, 0)}, 1).at("a"), "tried again in 4 runs");
}

TEST(Trials, UnderABudgetEveryJobThatFitsGetsItsTurn) {
  std::vector<TrialCandidate> candidates = {{"a", 2, 1}, {"b", 3, 1}, {"c", 3, 1}, {"d", 9, 1}};
  std::string turns;
  for (int run = 0; run < 6; ++run) {
    const std::string tried = tried_of(candidates, 3);
    for (TrialCandidate& one : candidates) one.rested = tried == one.name ? 0 : one.rested + 1;
    turns += tried;
  }
  EXPECT_EQ(turns, "abcabc");
}

}  // namespace
}  // namespace meshci::policy
