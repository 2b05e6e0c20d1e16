#include "analysis/regression/golden.h"

#include <functional>
#include <random>

#include <gtest/gtest.h>

#include "analysis/regression/curves.h"

namespace meshci::regression {
namespace {

using Change = std::function<void(Curve&)>;

Curve steady(int steps = 50) {
  Curve curve;
  for (int number = 0; number < steps; ++number) {
    curve.push_back({.number = number, .loss = 2, .grad_norm = 1, .mem_gib = 50, .tps = 1000, .seconds = 2});
  }
  return curve;
}

Change set(std::optional<double> Step::* field, std::optional<double> value, int first, int last = 49) {
  return [=](Curve& curve) {
    for (int index = first; index <= last; ++index) curve.at(index).*field = value;
  };
}

Curve with(const Change& change) {
  Curve curve = steady();
  change(curve);
  return curve;
}

// "loss_diverged 7; incomplete?", with ? for a warning.
std::string brief(const std::vector<Finding>& findings) {
  std::string text;
  for (const Finding& one : findings) {
    text += (text.empty() ? "" : "; ") + std::string(name_of(one.kind)) + (one.severity == Severity::error ? "" : "?");
    if (one.step) text += " " + std::to_string(*one.step);
  }
  return text;
}

std::string against_steady(const Change& change, const Limits& limits = {}) {
  return brief(compare_with_golden(with(change), steady(), limits, std::nullopt));
}

TEST(Golden, EachFaultIsFoundAtItsFirstStepAndJustBeyondItsTolerance) {
  const std::pair<Change, const char*> cases[] = {
      {set(&Step::loss, 2.03, 0), ""},
      {set(&Step::loss, 2.031, 7), "loss_diverged 7"},
      {set(&Step::loss, 1.969, 7, 7), "loss_diverged 7"},
      {set(&Step::loss, NAN, 9), "non_finite 9"},
      {set(&Step::loss, std::nullopt, 9, 9), "incomplete 9"},
      {set(&Step::grad_norm, INFINITY, 4, 4), "non_finite 4"},
      {set(&Step::grad_norm, 1.2, 0), ""},
      {set(&Step::grad_norm, 1.3, 0), "grad_norm_diverged 0"},
      {set(&Step::grad_norm, 0, 0), "grad_norm_diverged 0"},
      {set(&Step::grad_norm, 90, 20, 22), ""},
      {set(&Step::grad_norm, 8, 30), "grad_norm_diverged 30"},
      {set(&Step::seconds, 2.1, 0), ""},
      {set(&Step::seconds, 2.2, 0), "throughput_dropped 5"},
      {set(&Step::seconds, 1, 0), ""},
      {set(&Step::seconds, 60, 0, 4), ""},
      {set(&Step::mem_gib, 51.4, 0), ""},
      {set(&Step::mem_gib, 51.6, 30, 30), "memory_grew 30"},
      {set(&Step::mem_gib, 10, 0), ""},
      {set(&Step::mem_gib, std::nullopt, 0), "incomplete?"},
      {set(&Step::tps, 935, 0), ""},
      {set(&Step::tps, 925, 0), "throughput_dropped 5"},
      {set(&Step::tps, 10, 0, 4), ""},
      {set(&Step::tps, 10, 20, 21), ""},
      {set(&Step::tps, 10, 20, 27), "throughput_dropped 20"},
      {set(&Step::tps, 5000, 0), ""},
      {[](Curve& curve) { curve.resize(20); }, "incomplete 20"},
      {[](Curve& curve) { curve.erase(curve.begin() + 3); }, "incomplete 3"},
      {[](Curve& curve) { curve.clear(); }, "incomplete 0"},
      {[](Curve& curve) { curve = steady(80); }, ""},
  };
  for (const auto& [change, expected] : cases) EXPECT_EQ(against_steady(change), expected);
}

TEST(Golden, AWrongFirstLossIsCalledThat) {
  const auto findings = compare(with(set(&Step::loss, 11.9, 0)), steady(), {}, "it");
  ASSERT_EQ(brief(findings), "loss_diverged 0");
  EXPECT_TRUE(findings[0].message.starts_with("the first loss is wrong")) << findings[0].message;
}

TEST(Golden, ADropGivesTheThroughputThatTheRunHad) {
  // The steps' own ratios average 0.72, and no step ran at 720.
  Curve run = with(set(&Step::tps, 830, 0));
  set(&Step::tps, 500, 35)(run);
  const Finding finding = compare(run, steady(), {}, "it").at(0);
  EXPECT_EQ(finding.message,
            "the median throughput after warm-up dropped by 17.0%: 830 tps against 1000 in it, beyond 7%");
  EXPECT_EQ(std::pair(finding.measured, finding.expected), std::pair(std::optional(830.0), std::optional(1000.0)));
}

TEST(Golden, OnlyTheStepsThatWereAskedForCount) {
  const Curve golden = with(set(&Step::mem_gib, 70, 40));
  EXPECT_EQ(brief(compare_with_golden(steady(20), golden, {}, 20)), "");
  EXPECT_EQ(brief(compare_with_golden(steady(19), golden, {}, 20)), "incomplete 19");
  // The golden curve's later peak excuses nothing.
  Curve run = steady(20);
  run[10].mem_gib = 60;
  EXPECT_EQ(brief(compare_with_golden(run, golden, {}, 20)), "memory_grew 10");
}

TEST(Golden, TheStepsAskedForAreCountedFromWhereTheRunBegins) {
  const auto last_of = [](const std::vector<std::int64_t>& numbers, std::int64_t count) {
    Curve curve;
    for (const std::int64_t number : numbers) curve.push_back({.number = number});
    return first_steps(curve, count).back().number;
  };
  EXPECT_EQ(last_of({0, 1, 2, 3}, 2), 1);
  EXPECT_EQ(last_of({1, 2, 3, 4}, 2), 2);
  EXPECT_EQ(last_of({10, 20, 30}, 20), 20);
  EXPECT_EQ(last_of({500, 501, 502}, 2), 501);
}

TEST(Golden, OneThatHoldsNaNMatchesNothingNotEvenItself) {
  const Curve golden = with(set(&Step::loss, NAN, 30));
  EXPECT_EQ(brief(compare_with_golden(golden, golden, {}, std::nullopt)), "golden_invalid 30; non_finite 30");
  EXPECT_EQ(brief(compare_with_golden(steady(10), golden, {}, 10)), "golden_invalid 30");
  EXPECT_EQ(brief(compare_with_golden(steady(), {}, {}, std::nullopt)), "golden_invalid");
}

TEST(Golden, WhatCannotBeComparedDoesNotPassInSilence) {
  EXPECT_EQ(brief(compare_with_golden({}, {{.number = 10, .loss = 1}, {.number = 20, .loss = 1}}, {}, 5)),
            "golden_invalid");
  EXPECT_EQ(against_steady(set(&Step::tps, 1, 0), {.warmup_steps = 49}), "incomplete?");
  EXPECT_EQ(brief(compare_with_golden(steady(), with(set(&Step::grad_norm, NAN, 3)), {}, 50)), "golden_invalid 3");
}

TEST(Golden, AKnownRegressionExplainsOnlyItsLikeUpToTwiceItsSize) {
  const auto findings_of = [](const Change& change) { return compare(with(change), steady(), {}, "it"); };
  const auto is_worse = [&](const Change& known, const Change& now) {
    return worse_than(findings_of(known), findings_of(now)).has_value();
  };
  EXPECT_FALSE(is_worse(set(&Step::mem_gib, 60, 0), set(&Step::mem_gib, 69, 0)));
  EXPECT_TRUE(is_worse(set(&Step::mem_gib, 60, 0), set(&Step::mem_gib, 71, 0)));
  EXPECT_TRUE(is_worse(set(&Step::mem_gib, 60, 0), set(&Step::tps, 900, 0)));
  EXPECT_TRUE(is_worse(set(&Step::tps, 400, 0), set(&Step::tps, 100, 0)));
  EXPECT_FALSE(is_worse(set(&Step::loss, 2.1, 40), set(&Step::loss, 1.85, 30)));
  EXPECT_TRUE(is_worse(set(&Step::loss, 2.1, 40), set(&Step::loss, 11.9, 0)));
  EXPECT_TRUE(is_worse(set(&Step::loss, NAN, 48), set(&Step::loss, NAN, 0)));
}

TEST(Golden, AGradientNormMayOverflowIfTheGoldenOneDoes) {
  const Curve golden = with(set(&Step::grad_norm, INFINITY, 2, 2));
  EXPECT_EQ(brief(compare_with_golden(with(set(&Step::grad_norm, INFINITY, 5, 5)), golden, {}, std::nullopt)), "");
}

TEST(Tolerances, ProfilesDifferForTheFirstLossAndTheRest) {
  const auto under = [](Profile profile, double gap, int first) {
    return against_steady(set(&Step::loss, 2 + gap, first), limits_of({.profile = profile}, {}));
  };
  EXPECT_EQ(under(Profile::strict, 2e-6, 1), "loss_diverged 1");
  EXPECT_EQ(under(Profile::standard, 0.008, 1), "");
  EXPECT_EQ(under(Profile::standard, 0.008, 0), "loss_diverged 0");
  EXPECT_EQ(under(Profile::standard, 0.02, 1), "loss_diverged 1");
  EXPECT_EQ(under(Profile::relaxed, 0.02, 1), "");
  EXPECT_EQ(under(Profile::relaxed, 0.02, 0), "loss_diverged 0");
}

TEST(Tolerances, WhatTheUserSetsWinsOverTheProfile) {
  const Limits limits = limits_of({.profile = Profile::strict, .loss = Band{0.5}, .memory = parse_band("off", "")}, {});
  EXPECT_EQ(against_steady(set(&Step::loss, 2.4, 0), limits), "");
  EXPECT_EQ(against_steady(set(&Step::mem_gib, 500, 0), limits), "");
}

TEST(Tolerances, AreReadWithTheirUnits) {
  const auto again = [](const char* text, const char* unit) {
    const auto band = parse_band(text, unit);
    return band ? to_text(*band, unit) : "refused";
  };
  EXPECT_EQ(again("1e-2+1%", ""), "0.01 + 1%");
  EXPECT_EQ(again(" 3 % + 0.5GiB", "GiB"), "0.5 GiB + 3%");
  EXPECT_EQ(again("0", ""), "0%");
  for (const char* text : {"", "0.1", "-1%", "nan%", "1% + 2%", "1% +", "1 GiB", "1,5%", "1% tps"})
    EXPECT_EQ(again(text, "tps"), "refused") << text;
}

Curve noisy(std::mt19937& random, double sigma) {
  std::normal_distribution<double> noise(0, sigma);
  Curve curve = steady();
  for (Step& step : curve) step.loss = *step.loss + noise(random);
  return curve;
}

TEST(Tolerances, FromNoisePassTheJobsOwnAndCatchWhatIsWellBeyondIt) {
  for (unsigned seed = 1; seed <= 40; ++seed) {
    std::mt19937 random(seed);
    const double sigma = seed % 2 == 0 ? 1e-4 : 0.03;  // Far under the default tolerance, and over it.
    std::vector<Curve> runs(6);
    for (Curve& run : runs) run = noisy(random, sigma);
    const Limits limits = limits_of({.profile = Profile::noise}, runs);
    Curve run = noisy(random, sigma);
    EXPECT_EQ(brief(compare(run, runs[0], limits, "it")), "") << seed;
    run[25].loss = 2 + (30 * sigma);
    EXPECT_EQ(brief(compare(run, runs[0], limits, "it")), "loss_diverged 25") << seed;
  }
}

TEST(Tolerances, OneRealChangeAmongTheRunsIsNotTakenForNoise) {
  const Curve moved = with(set(&Step::loss, 3, 0));
  const std::vector<Curve> runs = {steady(), steady(), steady(), moved, moved};
  EXPECT_EQ(against_steady(set(&Step::loss, 2.01, 5), limits_of({.profile = Profile::noise}, runs)), "loss_diverged 5");
  // Against its own runs, a job that chose nothing is never held to less than the default.
  EXPECT_EQ(against_steady(set(&Step::loss, 2.01, 5), limits_among({}, runs)), "");
  EXPECT_EQ(against_steady(set(&Step::loss, 3, 5), limits_among({}, runs)), "loss_diverged 5");
}

}  // namespace
}  // namespace meshci::regression
