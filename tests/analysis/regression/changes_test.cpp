#include "analysis/regression/changes.h"

#include <cmath>
#include <functional>
#include <random>
#include <string>

#include <gtest/gtest.h>

namespace meshci::regression {
namespace {

using Values = std::vector<double>;

// Each pair is a value and how many nights have it.
Values levels(std::initializer_list<std::pair<double, int>> runs) {
  Values values;
  for (const auto& [value, nights] : runs) values.insert(values.end(), nights, value);
  return values;
}

// "c3 s9": each change's kind and index.
std::string found_in(const Values& values) {
  std::string text;
  for (const Change& change : find_changes(values)) {
    text += (text.empty() ? "" : " ") + std::string(1, name_of(change.kind)[0]) + std::to_string(change.index);
  }
  return text;
}

// Gives a night's value from its number and a draw of standard normal noise.
using Shape = std::function<double(int night, double noise)>;

Values draw(int nights, unsigned seed, const Shape& shape) {
  std::mt19937 random(seed);
  std::normal_distribution<double> noise;
  Values values(nights);
  for (int night = 0; night < nights; ++night) values[night] = shape(night, noise(random));
  return values;
}

double rounded(double value) { return std::round(value * 100) / 100; }

TEST(FindChanges, ReadsSeriesWithoutNoise) {
  struct Case {
    const char* name;
    Values values;
    const char* want;
  };
  const Case cases[] = {
      {"no values", {}, ""},
      {"too few to judge", {1, 1, 9}, ""},
      {"constant", levels({{61.2, 50}}), ""},
      {"all zero", levels({{0, 50}}), ""},
      {"one bad night", levels({{61.2, 9}, {70, 1}, {61.2, 1}}), ""},
      {"two bad nights", levels({{61.2, 9}, {70, 2}, {61.2, 1}}), ""},
      {"two bad nights at the start", levels({{70, 2}, {61.2, 9}}), ""},
      {"three nights are a change and its fix", levels({{61.2, 9}, {70, 3}, {61.2, 3}}), "c9 c12"},
      {"the first night of a fix", levels({{61.2, 9}, {70, 3}, {61.2, 1}}), "c9 s12"},
      {"a step after a bad night of the same size", levels({{61.2, 9}, {70, 1}, {61.2, 9}, {70, 3}}), "c19"},
      {"a step and then another", levels({{10, 20}, {12, 3}, {14, 3}}), "c20 c23"},
      {"a revert that is reverted", levels({{61.2, 20}, {63, 10}, {61.2, 10}, {63, 10}}), "c20 c30 c40"},
      {"the last printed digit", levels({{61.2, 9}, {61.21, 9}}), ""},
      {"flicker in the last digit", levels({{0.52, 6}, {0.53, 1}, {0.52, 4}, {0.53, 5}, {0.52, 1}}), ""},
      {"flicker in whole seconds", levels({{120, 20}, {121, 1}, {120, 20}, {121, 4}}), ""},
      {"the last bit of a sum", levels({{0.3, 9}, {0.1 + 0.2, 9}}), ""},
  };
  for (const Case& c : cases) EXPECT_EQ(found_in(c.values), c.want) << c.name;
}

TEST(FindChanges, SuspectsAStepAtOnceAndConfirmsItOnItsThirdNight) {
  const std::pair<double, double> steps[] = {{61.2, 63.05}, {61.2, 61.22}, {3, 4},      {0, 1e-7},      {1e-7, 0},
                                             {1e-7, 2e-7},  {-5, 5},       {-5, -5.25}, {1e300, -1e308}};
  for (const auto& [before, after] : steps) {
    for (const int earlier : {3, 4, 10, 89}) {
      for (const int nights : {1, 2, 3, 4, 30}) {
        SCOPED_TRACE(testing::Message() << earlier << " of " << before << ", " << nights << " of " << after);
        const Values values = levels({{before, earlier}, {after, nights}});
        ASSERT_EQ(found_in(values), (nights < 3 ? "s" : "c") + std::to_string(earlier));
        const Change change = find_changes(values)[0];
        EXPECT_EQ(std::tuple(change.before, change.after, change.last), std::tuple(before, after, values.size() - 1));
      }
    }
  }
}

TEST(FindChanges, ALevelLastsUntilTheNextChange) {
  const Values values = levels({{-100, 20}, {-110, 20}, {-112, 20}});
  EXPECT_EQ(found_in(values), "c20 c40");
  EXPECT_EQ(find_changes(values).at(0).last, 39);
}

TEST(FindChanges, TellsTheKindsApartInNoise) {
  struct Case {
    const char* name;
    int nights;
    Shape shape;
    const char* kinds;
  };
  const Case cases[] = {
      {"noise", 90, [](int, double z) { return 100 + z; }, ""},
      {"a short history", 7, [](int, double z) { return 100 + z; }, ""},
      {"noise around zero", 90, [](int, double z) { return z; }, ""},
      {"bad nights", 90, [](int n, double z) { return 100 + z - (n % 17 < 2 ? 30 : 0); }, ""},
      {"rounded noise", 90, [](int, double z) { return rounded(61.203 + 0.003 * z); }, ""},
      {"a step", 90, [](int n, double z) { return 100 + z + (n < 40 ? 0 : 3.5); }, "c"},
      {"a step's first night", 61, [](int n, double z) { return 100 + z - (n < 60 ? 0 : 9); }, "s"},
      {"a step's third night", 63, [](int n, double z) { return 100 + z - (n < 60 ? 0 : 9); }, "c"},
      {"an error that grows with its noise", 90, [](int n, double z) { return (n < 60 ? 1e-7 : 1e-4) * (1 + z / 10); },
       "c"},
      {"a ramp", 90, [](int n, double z) { return 100 + z + n / 12.0; }, "d"},
      {"a steep ramp that starts and ends", 90, [](int n, double z) { return 100 + z + std::clamp(n, 30, 60) * 5; },
       "d"},
      {"a rounded ramp", 90, [](int n, double) { return rounded(61.2 + n * 0.0007); }, "d"},
      {"compound growth", 365, [](int n, double z) { return std::pow(1.01, n) * (1 + z / 200); }, "d"},
      {"a step on a ramp", 90, [](int n, double z) { return 100 + z + n / 6.0 + (n < 50 ? 0 : 7); }, "dcd"},
  };
  for (const Case& c : cases) {
    int right = 0;
    for (unsigned seed = 0; seed < 100; ++seed) {
      std::string kinds;
      for (const Change& change : find_changes(draw(c.nights, seed, c.shape))) kinds += name_of(change.kind)[0];
      right += kinds == c.kinds ? 1 : 0;
    }
    EXPECT_GE(right, 94) << c.name;
  }
}

// The indexes of the confirmed changes.
std::vector<int> steps_in(const Values& values) {
  std::vector<int> steps;
  for (const Change& change : find_changes(values)) {
    if (change.kind == ChangeKind::confirmed) steps.push_back(static_cast<int>(change.index));
  }
  return steps;
}

TEST(FindChanges, SeesThroughFlipsAndHeldValues) {
  // Gives a night's value from its number, a draw of noise, a coin, and a draw that lasts one to eight nights.
  struct Case {
    const char* name;
    std::function<double(int night, double noise, int coin, double held)> shape;
    bool has_step;  // At night 70.
  };
  const Case cases[] = {
      {"two kinds of node", [](int, double z, int coin, double) { return 100 + z + 30 * coin; }, false},
      {"both get faster",
       [](int n, double z, int coin, double) { return (100 + z) * (1 + coin) * (n < 70 ? 1 : 1.06); }, true},
      {"only one does", [](int n, double z, int coin, double) { return 100 + z + coin * (n < 70 ? 60 : 68); }, true},
      {"one kind is left", [](int n, double z, int coin, double) { return 100 + z + 30 * (n < 70 ? coin : 1); }, true},
      {"two exact values", [](int, double, int coin, double) { return 61.2 + 1.85 * coin; }, false},
      {"that both grow", [](int n, double, int coin, double) { return 61.2 + 1.85 * coin + (n < 70 ? 0 : 0.5); }, true},
      {"held values", [](int, double, int, double held) { return 100 + held; }, false},
      {"and a step", [](int n, double, int, double held) { return 100 + held + (n < 70 ? 0 : 6); }, true},
      {"nearly held values", [](int, double z, int, double held) { return 100 + held + z / 50; }, false},
      {"and their step", [](int n, double z, int, double held) { return 100 + held + z / 50 + (n < 70 ? 0 : 9); },
       true},
  };
  for (const Case& c : cases) {
    int right = 0;
    for (unsigned seed = 0; seed < 50; ++seed) {
      std::mt19937 random(seed + 1000);
      int held_until = 0;
      double held = 0;
      const std::vector<int> steps = steps_in(draw(150, seed, [&](int night, double noise) {
        if (night == held_until) {
          held = std::normal_distribution<double>()(random);
          held_until += 1 + static_cast<int>(random() % 8);
        }
        return c.shape(night, noise, static_cast<int>(random() % 2), held);
      }));
      right += (c.has_step ? steps.size() == 1 && std::abs(steps[0] - 70) <= 5 : steps.empty()) ? 1 : 0;
    }
    EXPECT_GE(right, 43) << c.name;
  }
}

TEST(FindChanges, KeepsEveryStepOfAStaircaseAndOfASlowToggle) {
  Values stairs;
  Values toggle;
  for (int step = 0; step < 12; ++step) {
    stairs.insert(stairs.end(), 6, 60 + step * 1.5 + step % 3 * 0.25);
    toggle.insert(toggle.end(), 30, step % 2 == 0 ? 61.2 : 63.05);
  }
  EXPECT_EQ(steps_in(stairs).size(), 11U);
  EXPECT_EQ(steps_in(toggle).size(), 11U);
}

TEST(FindChanges, PlacesAndSizesAStepAndADrift) {
  const auto changes = find_changes(draw(
      200, 1, [](int n, double z) { return 100 + z / 2 - (n < 40 ? 0 : 8) + (std::clamp(n, 100, 160) - 100) / 4.0; }));
  ASSERT_EQ(changes.size(), 2);
  EXPECT_EQ(changes[0].index, 40);
  EXPECT_NEAR(changes[0].before, 100, 0.4);
  EXPECT_NEAR(changes[0].after, 92, 0.4);
  EXPECT_NEAR(static_cast<double>(changes[1].index), 100, 5);
  EXPECT_NEAR(static_cast<double>(changes[1].last), 160, 5);
  EXPECT_NEAR(changes[1].after - changes[1].before, 15, 2);
}

TEST(FindChanges, KeepsItsContractOnAnySeries) {
  std::mt19937 random(1);
  const double pool[] = {0, 1, 1.01, 2, -1, 1e-7, 1e-300, 5e-324, 1e29, 1.7e308, -1.7e308, 815.25};
  for (int round = 0; round < 3000; ++round) {
    Values values(random() % 70);
    const std::size_t choices = 2 + random() % (std::size(pool) - 1);
    const std::size_t stay = 1 + random() % 12;
    const double jitter = round % 3 * 1e-5;
    double level = 0;
    for (double& value : values) {
      if (random() % stay == 0) level = pool[random() % choices];
      value = level * (1 - jitter * static_cast<double>(random() % 1000));
    }
    std::size_t earliest = 0;
    for (const Change& change : find_changes(values)) {
      ASSERT_TRUE(earliest <= change.index && change.index <= change.last && change.last < values.size()) << round;
      ASSERT_TRUE(std::isfinite(change.before) && std::isfinite(change.after)) << round;
      ASSERT_TRUE(change.kind == ChangeKind::drift || change.index > 0) << round;
      ASSERT_TRUE(change.kind != ChangeKind::suspect || change.last == values.size() - 1) << round;
      earliest = change.index;
    }
  }
}

TEST(FindChanges, TakesALongHistory) {
  EXPECT_EQ(found_in(draw(100'000, 1, [](int n, double z) { return z + (n < 70'000 ? 0 : 9); })), "c70000");
  EXPECT_EQ(found_in(draw(100'000, 1, [](int n, double) { return n; })), "d0");
}

}  // namespace
}  // namespace meshci::regression
