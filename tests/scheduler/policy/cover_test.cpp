#include "scheduler/policy/cover.h"

#include <bitset>
#include <random>

#include <gtest/gtest.h>

namespace meshci::policy {
namespace {

TEST(Cover, IsTheCheapestSetThatHasEveryPart) {
  struct Case {
    const char* name;
    std::vector<CoverCandidate> candidates;
    std::set<std::size_t> want;
  };
  const Case cases[] = {
      {"nothing to cover", {{1, {}}}, {}},
      {"the cheaper of two alike", {{2, {0}}, {1, {0}}}, {1}},
      {"two small ones for a large one", {{5, {0, 1}}, {2, {0}}, {2, {1}}}, {1, 2}},
      {"a large one for two small ones", {{3, {0, 1}}, {2, {0}}, {2, {1}}}, {0}},
      {"the bargain is needless", {{1, {0}}, {4, {0, 1}}}, {1}},
  };
  for (const Case& c : cases) EXPECT_EQ(cheapest_cover(c.candidates), c.want) << c.name;
}

TEST(Cover, AgreesWithTryingEverySet) {
  constexpr std::size_t kJobs = 8;
  constexpr std::size_t kParts = 10;
  std::seed_seq seed{1};
  std::mt19937 random(seed);
  for (int round = 0; round < 100; ++round) {
    std::vector<CoverCandidate> candidates(kJobs);
    for (CoverCandidate& one : candidates) {
      one.cost = static_cast<double>(1 + (random() % 9));
      for (std::size_t part = 0; part < kParts; ++part) {
        if (random() % 3 == 0) one.parts.push_back(part);
      }
    }
    // More parts come first, and then less cost.
    const auto rank_of = [&](std::bitset<kJobs> chosen) {
      std::set<std::size_t> parts;
      double cost = 0;
      for (std::size_t index = 0; index < kJobs; ++index) {
        if (!chosen[index]) continue;
        parts.insert(candidates[index].parts.begin(), candidates[index].parts.end());
        cost += candidates[index].cost;
      }
      return std::pair(kParts - parts.size(), cost);
    };
    auto best = rank_of(0);
    for (unsigned bits = 1; bits < (1U << kJobs); ++bits) best = std::min(best, rank_of(bits));
    std::bitset<kJobs> found;
    for (const std::size_t index : cheapest_cover(candidates)) found.set(index);
    EXPECT_EQ(rank_of(found), best) << round;
  }
}

}  // namespace
}  // namespace meshci::policy
