#include "scheduler/trials.h"

#include <gtest/gtest.h>

namespace meshci::scheduler {
namespace {

std::string tried_of(const std::vector<Patient>& patients, double gpu_hours) {
  const auto out = sitting_out(patients, gpu_hours);
  std::string names;
  for (const Patient& one : patients) names += out.contains(one.name) ? "" : one.name;
  return names;
}

TEST(Trials, AJobIsTriedInOneRunOfSoManyAndInEachWhileItMends) {
  const auto patient = [](const char* name, int every, int rested, int passes) {
    return Patient{.name = name, .every = every, .rested = rested, .passes = passes, .passes_needed = 3};
  };
  EXPECT_EQ(tried_of({patient("a", 7, 5, 0), patient("b", 7, 6, 0), patient("c", 7, 0, 1), patient("d", 7, 0, 3),
                      patient("e", 0, 99, 1), patient("f", 1, 0, 0)},
                     1),
            "bcf");
  EXPECT_EQ(sitting_out({patient("a", 7, 2, 0)}, 1).at("a"), "tried again in 4 runs");
}

TEST(Trials, UnderABudgetEveryJobThatFitsGetsItsTurn) {
  std::vector<Patient> patients = {{"a", 2, 1}, {"b", 3, 1}, {"c", 3, 1}, {"d", 9, 1}};
  std::string turns;
  for (int run = 0; run < 6; ++run) {
    const std::string tried = tried_of(patients, 3);
    for (Patient& one : patients) one.rested = tried == one.name ? 0 : one.rested + 1;
    turns += tried;
  }
  EXPECT_EQ(turns, "abcabc");
}

TEST(Trials, AFlakyJobNeedsMorePassesThanLuckWouldGiveIt) {
  EXPECT_EQ(passes_needed({}, 0), 3);
  EXPECT_EQ(passes_needed({}, 0.9), 3);
  EXPECT_EQ(passes_needed({}, 0.25), 11);
  EXPECT_EQ(passes_needed({}, 0.01), 20);
}

}  // namespace
}  // namespace meshci::scheduler
