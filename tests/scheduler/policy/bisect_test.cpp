// Whole bisections, played on histories whose truth is known.

#include "scheduler/policy/bisect.h"

#include <algorithm>
#include <functional>
#include <iostream>
#include <map>
#include <random>

#include <gtest/gtest.h>

namespace meshci::policy {
namespace {

using Indices = std::vector<std::size_t>;
using Oracle = std::function<Observation(std::size_t)>;

struct Played {
  BisectionStatus status = BisectionStatus::running;
  Indices suspects;
  int runs = 0;
  int rounds = 0;
  Indices order;  // In which they were started.
};

Parents line_of(std::size_t length) {
  Parents parents(length);
  for (std::size_t index = 1; index < length; ++index) parents[index] = {index - 1};
  return parents;
}

// Branches that part and merge, all of them into the last commit.
Parents tangle_of(std::size_t length, std::mt19937& random) {
  Parents parents(1);
  Indices heads = {0};
  while (parents.size() < length || heads.size() > 1) {
    std::ranges::shuffle(heads, random);
    const bool merges = heads.size() > 1 && (parents.size() >= length || random() % 4 == 0);
    parents.push_back(merges ? Indices{heads[0], heads.back()} : Indices{heads[0]});
    if (merges) heads.pop_back();
    if (!merges && random() % 4 == 0) heads.push_back(heads[0]);
    heads[0] = parents.size() - 1;
    std::ranges::sort(heads);
    heads.erase(std::ranges::unique(heads).begin(), heads.end());
  }
  return parents;
}

std::vector<bool> heirs_of(const Parents& parents, std::size_t culprit) {
  std::vector<bool> heirs(parents.size());
  for (std::size_t index = culprit; index < parents.size(); ++index) {
    heirs[index] = index == culprit || std::ranges::any_of(parents[index], [&](std::size_t one) { return heirs[one]; });
  }
  return heirs;
}

// In each round every run ends, or with `random` only some.
Played play(const Parents& parents, Observations all, const Oracle& run, int parallel = 1,
            std::mt19937* random = nullptr, const std::set<std::size_t>& likely = {}) {
  all.seen.resize(parents.size());
  Played played;
  for (std::set<std::size_t> running; played.rounds < 2000; ++played.rounds) {
    const Search next = search(parents, judge(all), all.finds_fix, running, parallel, likely);
    played.status = next.status;
    played.suspects = next.suspects;
    if (next.status != BisectionStatus::running) break;
    for (const std::size_t index : next.to_stop) running.erase(index);
    for (const std::size_t index : next.to_start) EXPECT_TRUE(running.insert(index).second);
    EXPECT_FALSE(running.empty()) << "it waits for nothing";
    played.order.insert(played.order.end(), next.to_start.begin(), next.to_start.end());
    played.runs += static_cast<int>(next.to_start.size());
    std::erase_if(running, [&](std::size_t index) {
      if (random != nullptr && (*random)() % 2 == 0) return false;
      all.seen[index].push_back(run(index));
      return true;
    });
  }
  return played;
}

Oracle broken_from(std::size_t culprit) {
  return [=](std::size_t index) { return Observation{index >= culprit ? "it" : ""}; };
}

TEST(Bisect, TakesALogarithmOfRunsAndFewerRoundsInParallel) {
  for (std::size_t culprit = 1; culprit <= 64; ++culprit) {
    const Played alone = play(line_of(65), {}, broken_from(culprit));
    EXPECT_EQ(alone.suspects, Indices{culprit});
    EXPECT_EQ(alone.runs, 16);  // The ends, six halvings, and four more each of the culprit and its parent.
    const Played together = play(line_of(65), {}, broken_from(culprit), 3);
    EXPECT_EQ(together.suspects, Indices{culprit});
    EXPECT_LE(together.rounds, 8);
  }
}

TEST(Bisect, TriesTheLikelyCommitsFirstAndLosesLittleIfTheyAreInnocent) {
  constexpr int kEndsAndRepeats = 10;
  std::set<std::size_t> older_half;
  for (std::size_t index = 1; index <= 32; ++index) older_half.insert(index);
  struct Case {
    std::set<std::size_t> likely;
    int most_if_right;  // Without a guess it takes six.
  };
  const Case cases[] = {{{1}, 1},       {{50}, 2}, {{2, 3, 4}, 3}, {{9, 30, 60}, 3}, {{5, 10, 15, 20, 40, 45, 63}, 5},
                        {older_half, 7}};
  for (const auto& [likely, most_if_right] : cases) {
    for (std::size_t culprit = 1; culprit <= 64; ++culprit) {
      SCOPED_TRACE(testing::PrintToString(likely) + " " + std::to_string(culprit));
      const Played played = play(line_of(65), {}, broken_from(culprit), 1, nullptr, likely);
      EXPECT_EQ(played.suspects, Indices{culprit});
      EXPECT_TRUE(likely.contains(played.order.at(2)));
      EXPECT_LE(played.runs - kEndsAndRepeats, likely.contains(culprit) ? most_if_right : 10);
    }
  }
}

TEST(Bisect, NeverLosesTheCulpritAmongMergesOtherBreakageAndClusterFaults) {
  int found = 0;
  for (unsigned seed = 1; seed <= 200; ++seed) {
    std::mt19937 random(seed);
    const Parents parents = tangle_of(3 + (random() % 30), random);
    const std::size_t culprit = 1 + (random() % (parents.size() - 1));
    const std::vector<bool> heirs = heirs_of(parents, culprit);
    const bool finds_fix = seed % 3 == 0;
    const bool has_other_breakage = seed % 2 == 0;
    std::vector<bool> other(parents.size());
    for (std::size_t index = 1; index + 1 < parents.size(); ++index)
      other[index] = has_other_breakage && random() % 4 == 0;
    std::map<std::size_t, int> voids;
    const auto run = [&](std::size_t index) {
      if (random() % 10 == 0 && ++voids[index] < 3) return Observation{.signature = "network", .is_void = true};
      return Observation{other[index] ? "other" : heirs[index] != finds_fix ? "it" : ""};
    };
    std::set<std::size_t> likely;
    while (likely.size() < std::min<std::size_t>(seed % 5, parents.size() - 1))
      likely.insert(1 + (random() % (parents.size() - 1)));
    const Played played =
        play(parents, {.finds_fix = finds_fix}, run, 1 + static_cast<int>(random() % 4), &random, likely);
    EXPECT_EQ(std::ranges::count(played.suspects, culprit), 1) << seed;
    EXPECT_EQ(played.status, played.suspects.size() == 1 ? BisectionStatus::found : BisectionStatus::ambiguous) << seed;
    // All but one of those that are left could not be judged.
    EXPECT_LE(std::ranges::count_if(played.suspects, [&](std::size_t index) { return !other[index]; }), 1) << seed;
    found += played.status == BisectionStatus::found ? 1 : 0;
  }
  EXPECT_GT(found, 120);
}

TEST(Bisect, ABranchThatForkedEarlierIsBlamedOnlyIfItBeganLikeTheOlderEnd) {
  // 1 is where 2 and 3 forked, 4 merges them, and 5 and 6 follow.
  const Parents parents = {{}, {}, {1}, {2}, {0, 3}, {4}, {5}};
  const auto culprit_of = [&](const std::string& fails, bool finds_fix) {
    const auto run = [&](std::size_t index) { return Observation{fails[index] == 'x' ? "it" : ""}; };
    return play(parents, {.finds_fix = finds_fix}, run).suspects;
  };
  EXPECT_EQ(culprit_of("...xxxx", false), Indices{3});
  EXPECT_EQ(culprit_of("....xxx", false), Indices{4});
  EXPECT_EQ(culprit_of(".xxx.xx", false), Indices{5});  // It forked while an older bug was there.
  EXPECT_EQ(culprit_of(".xxxxxx", false), Indices{4});
  EXPECT_EQ(culprit_of("x...xx.", true), Indices{6});  // It never had the bug.
  EXPECT_EQ(culprit_of("xxx....", true), Indices{3});
}

TEST(Bisect, AChangeOutsideTheRepositoryIsNotBlamedOnTheCommitAfterAStoredPass) {
  for (const bool by_metric : {false, true}) {
    const Observation then{.value = 1000, .is_stored = true, .is_early = true};
    const auto now = [&](std::size_t /*index*/) { return Observation{by_metric ? "" : "it", 500}; };
    const Played played = play(line_of(9), {.seen = {{then}}, .by_metric = by_metric, .threshold = 750}, now);
    EXPECT_EQ(played.status, BisectionStatus::inconclusive);
  }
}

TEST(Bisect, AnOutageThatIsOverIsNotBlamedOnTheNewestCommit) {
  for (const bool by_metric : {false, true}) {
    Observations known{.seen = std::vector<std::vector<Observation>>(9), .by_metric = by_metric, .threshold = 750};
    known.seen.back().assign(2,
                             {.signature = by_metric ? "" : "it", .value = 500, .is_stored = true, .is_nightly = true});
    const Played played = play(line_of(9), known, [](std::size_t /*index*/) { return Observation{.value = 1000}; });
    EXPECT_EQ(played.status, BisectionStatus::inconclusive);
  }
}

TEST(Bisect, ARunThatCouldNotBeComparedClearsNoCommit) {
  const auto run = [](std::size_t index) {
    if (index == 0) return Observation{};
    return index == 2 ? Observation{.signature = "damaged", .errors = {FindingKind::golden_invalid}}
                      : Observation{.signature = "it", .errors = {FindingKind::memory_grew}};
  };
  EXPECT_EQ(play(line_of(4), {}, run).suspects, Indices{1});
}

TEST(Bisect, ItKeepsToTheStoredFailureAndStopsSoonIfNothingWorksAnyMore) {
  Observations known{.seen = std::vector<std::vector<Observation>>(40)};
  known.seen.front() = {{.is_stored = true, .is_early = true}};
  known.seen.back() = {{.signature = "it", .is_stored = true}};
  const Played played = play(line_of(40), known, [](std::size_t /*index*/) { return Observation{"other"}; });
  EXPECT_EQ(played.status, BisectionStatus::inconclusive);
  EXPECT_EQ(played.runs, 4);
}

TEST(Bisect, OfTwoRegressionsItFollowsTheFirstThatTheBadEndNames) {
  const auto run = [](std::size_t index) {
    Observation seen{index >= 6 ? "both" : index >= 2 ? "slow" : ""};
    if (index >= 6) seen.errors.push_back(FindingKind::memory_grew);
    if (index >= 2) seen.errors.push_back(FindingKind::throughput_dropped);
    return seen;
  };
  EXPECT_EQ(play(line_of(9), {}, run).suspects, Indices{6});
}

TEST(Bisect, EndsThatAreNotAsSaidGiveNoCulprit) {
  const auto status_of = [](const char* good, const char* bad) {
    return play(line_of(9), {}, [&](std::size_t index) { return Observation{index == 0 ? good : bad}; }).status;
  };
  EXPECT_EQ(status_of("", ""), BisectionStatus::inconclusive);
  EXPECT_EQ(status_of("it", "it"), BisectionStatus::inconclusive);
  EXPECT_EQ(status_of("other", "it"), BisectionStatus::inconclusive);
  EXPECT_EQ(status_of("", "it"), BisectionStatus::found);
}

TEST(Bisect, AFailureThatNeverComesAgainIsBlamedOnNobody) {
  bool has_failed = false;
  const auto once = [&](std::size_t /*index*/) { return Observation{std::exchange(has_failed, true) ? "" : "it"}; };
  EXPECT_EQ(play(line_of(9), {}, once).status, BisectionStatus::inconclusive);
}

TEST(Bisect, ACrashIsFollowedPastCommitsWhoseNumbersDifferFromTodays) {
  const auto run = [](std::size_t index) {
    return index >= 5 ? Observation{"it"} : Observation{.signature = "loss", .errors = {FindingKind::loss_diverged}};
  };
  EXPECT_EQ(play(line_of(9), {}, run).suspects, Indices{5});
}

TEST(Bisect, ARunThatBeganANewBaselineClearsNoCommitOfARegression) {
  const auto run = [](std::size_t index) {
    if (index < 3) return Observation{.is_uncompared = index == 2};
    return Observation{.signature = "it", .errors = {FindingKind::memory_grew}};
  };
  EXPECT_EQ(play(line_of(5), {}, run).suspects, (Indices{2, 3}));
}

TEST(Bisect, LuckIsFishersExactTest) {
  EXPECT_NEAR(chance_of_luck({.bad = 5}, {.good = 5}), 1.0 / 252, 1e-12);
  EXPECT_NEAR(chance_of_luck({1, 3}, {3, 1}), 17.0 / 70, 1e-12);  // The lady who tasted tea.
  EXPECT_NEAR(chance_of_luck({.bad = 9}, {}), 1, 1e-12);
}

struct Rates {
  double before = 0;  // The share of runs that fail before the change, and after it.
  double after = 0;
  int least_right = 0;  // Per cent.
  bool is_known_flake = false;
};

// As after a red night: the bad end has failed once, and nothing else is known.
Played play_by_chance(const Rates& rates, std::size_t length, std::size_t culprit, std::mt19937& random) {
  Observations known{.seen = std::vector<std::vector<Observation>>(length + 1),
                     .finds_fix = rates.before > rates.after};
  known.seen[known.bad_end()] = {{.signature = "it", .is_stored = true, .is_nightly = true}};
  if (rates.is_known_flake) known.flaky_signatures = {"it"};
  return play(line_of(length + 1), known, [&](std::size_t index) {
    return Observation{std::bernoulli_distribution(index >= culprit ? rates.after : rates.before)(random) ? "it" : ""};
  });
}

// docs/bisection.md has the table that this prints with MESHCI_BISECTIONS=2000.
TEST(Bisect, NamesAWrongCommitLessThanOnceInAHundredAtAnyRateOfFailure) {
  const char* asked = std::getenv("MESHCI_BISECTIONS");
  const int count = asked == nullptr ? 40 : std::stoi(asked);
  const std::size_t length = asked == nullptr ? 16 : 64;
  const Rates cases[] = {{0, 1, 100}, {0, 0.9, 95}, {0, 0.7, 95}, {0, 0.5, 95},       {0, 0.3, 80},
                         {0, 0.2},    {0, 0.1},     {0.3, 1, 90}, {0.3, 1, 90, true}, {0.1, 0.6},
                         {0.5, 0.5},  {0.9, 0.9},   {0.5, 0, 90}};
  int wrong_in_all = 0;
  for (const Rates& rates : cases) {
    std::mt19937 random(count + static_cast<int>(&rates - cases));
    int right = 0;
    int wrong = 0;
    int runs = 0;
    for (int round = 0; round < count; ++round) {
      const std::size_t culprit = 1 + (random() % length);
      const Played played = play_by_chance(rates, length, culprit, random);
      ASSERT_NE(played.status, BisectionStatus::running);
      runs += played.runs;
      const bool is_right = played.suspects == Indices{culprit} && rates.before != rates.after;
      if (played.status != BisectionStatus::inconclusive) ++(is_right ? right : wrong);
    }
    std::cout << rates.before << " to " << rates.after << ": " << right << " right and " << wrong << " wrong of "
              << count << ", in " << runs / count << " runs each\n";
    // A few bisections cannot show a rate exactly, so each figure gets some slack, and their sum is checked too.
    EXPECT_GE(right + 2, rates.least_right * count / 100);
    EXPECT_LE(wrong, std::max(count / 100, 1));
    wrong_in_all += wrong;
  }
  EXPECT_LT(wrong_in_all, count * std::ssize(cases) / 100);
}

TEST(Bisect, NoiseInAMetricIsBlamedOnNobody) {
  for (unsigned seed = 1; seed <= 20; ++seed) {
    std::mt19937 random(seed);
    const auto run = [&](std::size_t /*index*/) {
      return Observation{.value = std::normal_distribution<double>(100, 5)(random)};
    };
    EXPECT_EQ(play(line_of(9), {.by_metric = true}, run).status, BisectionStatus::inconclusive) << seed;
  }
}

TEST(Bisect, FollowsANoisyMetricEitherWay) {
  for (unsigned seed = 1; seed <= 100; ++seed) {
    std::mt19937 random(seed);
    const std::size_t culprit = 1 + (random() % 30);
    const double step = seed % 2 == 0 ? 10 : -10;
    const auto run = [&](std::size_t index) {
      return Observation{.value = std::normal_distribution<double>(index >= culprit ? 100 + step : 100, 1.2)(random)};
    };
    EXPECT_EQ(play(line_of(31), {.by_metric = true}, run, 2).suspects, Indices{culprit}) << seed;
  }
}

TEST(Bisect, AThresholdChoosesAmongSeveralSteps) {
  const auto run = [](std::size_t index) { return Observation{.value = index < 3 ? 50 : index < 7 ? 52 : 70}; };
  EXPECT_EQ(play(line_of(10), {.by_metric = true}, run).suspects, Indices{7});
  EXPECT_EQ(play(line_of(10), {.by_metric = true, .threshold = 51}, run).suspects, Indices{3});
  EXPECT_EQ(play(line_of(10), {.by_metric = true, .threshold = 80}, run).status, BisectionStatus::inconclusive);
}

}  // namespace
}  // namespace meshci::policy
