#include "analysis/regression/baseline.h"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <random>

#include <gtest/gtest.h>

namespace meshci::regression {
namespace {

// How a healthy job's numbers vary, as deviations of their logarithms.
struct Temper {
  const char* name = "";
  double of_runs = 0;   // Speed and gradient norm. A tenth of it for the loss and memory.
  double of_steps = 0;  // Likewise.
  int steps = 30;
  bool stops_by_the_clock = false;
  bool has_heavy_tails = false;
};

// A job's nights, kept as the driver keeps them.
class Nightly {
 public:
  using Fault = std::function<void(Step&)>;

  Nightly(const Temper& temper, unsigned seed) : temper_(temper), random_(seed) {}

  Curve train(const Fault& fault = {}) {
    const double speed = off_by(temper_.of_runs);
    const double norm = off_by(temper_.of_runs);
    const double loss = off_by(temper_.of_runs / 10);
    const double memory = off_by(temper_.of_runs / 10);
    Curve run;
    const int steps = static_cast<int>(temper_.steps * (temper_.stops_by_the_clock ? speed : 1));
    for (int number = 0; number < steps; ++number) {
      run.push_back({.number = number,
                     .loss = (1 + (4 * std::pow(0.9, number))) * loss * off_by(temper_.of_steps / 10),
                     .grad_norm = 1.25 * norm * off_by(temper_.of_steps),
                     .mem_gib = 10 * memory,
                     .tps = 1000 * speed * off_by(temper_.of_steps)});
      if (fault) fault(run.back());
    }
    return run;
  }

  Baseline baseline() const { return {"it", typical_curve(good_), passed_}; }

  // Returns whether it failed.
  bool night(const Fault& fault = {}) {
    const Curve run = train(fault);
    const std::vector<Finding> found = compare_with_baseline(run, baseline(), {});
    if (std::ranges::count(found, Severity::error, &Finding::severity) > 0) return true;
    passed_.push_back(run);
    if (passed_.size() > 15) passed_.erase(passed_.begin());
    if (std::ranges::none_of(found, &Finding::is_about_change)) good_.insert(good_.begin(), run);
    good_.resize(std::min<std::size_t>(good_.size(), 5));
    return false;
  }

  void nights(int count) {
    for (int index = 0; index < count; ++index) night();
  }

 private:
  double off_by(double deviation) {
    return std::exp(deviation * (temper_.has_heavy_tails ? std::student_t_distribution(5.0)(random_)
                                                         : std::normal_distribution()(random_)));
  }

  Temper temper_;
  std::mt19937 random_;
  std::vector<Curve> good_;
  std::vector<Curve> passed_;
};

constexpr Temper kExact{"exact"};
constexpr Temper kQuiet{"quiet", 0.01, 0.03};
constexpr Temper kNoisy{"noisy", 0.1, 0.1};

Nightly::Fault times(std::optional<double> Step::* field, double factor) {
  return [=](Step& step) { step.*field = *(step.*field) * factor; };
}

// docs/baselines.md has the counts that this prints with MESHCI_SEEDED_JOBS=1000.
TEST(Baseline, HealthyJobsSeldomFail) {
  const char* asked = std::getenv("MESHCI_SEEDED_JOBS");  // NOLINT(concurrency-mt-unsafe)
  const int jobs = asked == nullptr ? 8 : std::stoi(asked);
  constexpr int kNights = 30;
  const Temper tempers[] = {
      kQuiet,
      {"unsteady", 0.04, 0.03},
      kNoisy,
      {"only its runs vary", 0.1, 0},
      {"short and wild", 0.2, 0.3, 10},
      {"stops by the clock", 0.05, 0.03, 30, true},
      {"heavy tails", 0.05, 0.05, 30, false, true},
  };
  for (const Temper& temper : tempers) {
    int alarms = 0;
    for (int seed = 1; seed <= jobs; ++seed) {
      Nightly job(temper, seed);
      for (int night = 0; night < kNights; ++night) alarms += job.night() ? 1 : 0;
    }
    std::cout << temper.name << ": " << alarms << " of " << jobs * kNights << " runs failed\n";
    EXPECT_LE(alarms, jobs * kNights / 200) << temper.name;
  }
}

TEST(Baseline, AMoveFarOutsideTheNoiseFailsEveryNightThatItStays) {
  struct Case {
    const char* name;
    Temper temper;
    int nights;
    Nightly::Fault fault;
  };
  const Nightly::Fault five_higher = [](Step& step) { step.loss = *step.loss + 5; };
  const Case cases[] = {
      {"a gross loss after one run", kNoisy, 1, five_higher},
      {"a gross slowdown after one run", kNoisy, 1, times(&Step::tps, 0.1)},
      {"gross memory after one run", kNoisy, 1, times(&Step::mem_gib, 7)},
      {"a gross norm after one run", kNoisy, 1, times(&Step::grad_norm, 8)},
      {"a gross loss", kNoisy, 5, five_higher},
      {"a tenth of the speed", kNoisy, 5, times(&Step::tps, 0.1)},
      {"an eighth of the norm", kNoisy, 5, times(&Step::grad_norm, 0.125)},
      {"a quarter of the speed", kNoisy, 15, times(&Step::tps, 0.25)},
      {"a quiet job's speed", kQuiet, 15, times(&Step::tps, 0.83)},
      {"a quiet job's loss", kQuiet, 15, times(&Step::loss, 1.1)},
      {"an exact job's memory after two runs", kExact, 2, times(&Step::mem_gib, 1.04)},
      {"an exact job's speed after two runs", kExact, 2, times(&Step::tps, 0.9)},
  };
  for (const Case& one : cases) {
    for (unsigned seed = 1; seed <= 4; ++seed) {
      Nightly job(one.temper, seed);
      job.nights(one.nights);
      for (int night = 0; night < 8; ++night) EXPECT_TRUE(job.night(one.fault)) << one.name << ", seed " << seed;
      EXPECT_FALSE(job.night()) << one.name << ", seed " << seed;
    }
  }
}

TEST(Baseline, AMoveThatComesBeforeTheNoiseIsKnownFailsOnceItIs) {
  for (unsigned seed = 1; seed <= 8; ++seed) {
    for (const int nights : {1, 2, 3}) {
      Nightly job(kQuiet, seed);
      job.nights(nights);
      for (int night = 0; night < 8; ++night) job.night(times(&Step::tps, 0.6));
      EXPECT_TRUE(job.night(times(&Step::tps, 0.6))) << nights << " nights, seed " << seed;
    }
  }
}

TEST(Baseline, AnEarlyMoveThatIsUndoneLeavesNoTrace) {
  Nightly job(kExact, 1);
  job.nights(1);
  for (int night = 0; night < 3; ++night) EXPECT_EQ(job.night(times(&Step::loss, 1.2)), night == 2);
  EXPECT_FALSE(job.night());
}

TEST(Baseline, SpeedUpsAreNotTakenForNoise) {
  Nightly job(kQuiet, 1);
  for (const double speed : {1.0, 1.5, 2.25, 3.4}) {
    for (int night = 0; night < 4; ++night) ASSERT_FALSE(job.night(times(&Step::tps, speed)));
  }
  EXPECT_TRUE(job.night(times(&Step::tps, 2.6)));
}

TEST(Baseline, WhatAJobUsedToPrintMustStillBeThere) {
  Nightly job(kExact, 1);
  job.nights(5);
  EXPECT_TRUE(job.night([](Step& step) { step.tps.reset(); }));
  EXPECT_TRUE(job.night([](Step& step) { step.loss.reset(); }));
  EXPECT_TRUE(job.night([](Step& step) { step.grad_norm = NAN; }));
  EXPECT_FALSE(job.night([](Step& step) { step.grad_norm = step.number == 7 ? INFINITY : 1.25; }));
  Nightly timed({"", 0.2, 0, 30, true}, 1);
  timed.nights(3);
  EXPECT_EQ(compare_with_baseline({}, timed.baseline(), {}).at(0).severity, Severity::error);
}

TEST(Baseline, AnyMoveOfTheLossIsToldOnlyWhereRunsHaveAgreedExactly) {
  Nightly exact(kExact, 1);
  const Curve usual = exact.train();
  const Curve moved = exact.train([](Step& step) { *step.loss += step.number >= 7 ? 1e-9 : 0; });
  const auto finding = check_exact_loss(moved, std::vector{usual, usual});
  ASSERT_TRUE(finding);
  EXPECT_EQ(std::pair(finding->severity, finding->step.value_or(0)), std::pair(Severity::warning, 7L));
  EXPECT_FALSE(check_exact_loss(usual, std::vector{usual, usual}));
  EXPECT_FALSE(check_exact_loss(moved, std::vector<Curve>{usual}));
  EXPECT_FALSE(check_exact_loss(moved, std::vector{usual, usual, moved}));
  EXPECT_TRUE(check_exact_loss(usual, std::vector{usual, usual, moved}));
  Nightly quiet(kQuiet, 1);
  EXPECT_FALSE(check_exact_loss(quiet.train(), std::vector{quiet.train(), quiet.train()}));
}

TEST(TwoRuns, GiveNoVerdictInsideTheNoiseAndOneOutsideIt) {
  const auto is_worse = [](Nightly& job, const Nightly::Fault& fault) {
    const auto found = compare_with_run(job.train(fault), {"it", job.train(), job.baseline().passed}, {});
    return std::ranges::count(found, Severity::error, &Finding::severity) > 0;
  };
  int alarms = 0;
  int found = 0;
  for (unsigned seed = 1; seed <= 50; ++seed) {
    Nightly noisy({"", 0.2, 0.3, 10}, seed);
    noisy.nights(13);
    alarms += is_worse(noisy, {}) ? 1 : 0;
    Nightly quiet(kQuiet, seed);
    quiet.nights(static_cast<int>(seed % 10));
    found += is_worse(quiet, times(&Step::tps, 0.83)) ? 1 : 0;
  }
  EXPECT_EQ(alarms, 0);
  EXPECT_GE(found, 47);
}

}  // namespace
}  // namespace meshci::regression
