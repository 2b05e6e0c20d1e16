#include "server/report/curves.h"

#include <algorithm>

#include <gtest/gtest.h>

namespace meshci::report {
namespace {

Curve level(int steps, double loss) {
  Curve curve;
  for (int step = 0; step < steps; ++step) curve.push_back({.number = step, .loss = loss, .mem_gib = 10});
  return curve;
}

TEST(Curves, TheBandEndsWhereTheComparisonDoes) {
  const Band band{0.1, 0.05};
  for (const double expected : {2.0, -2.0}) {
    const auto points = curve_points({}, {"golden", level(2, expected), {0.01, 0}, band}, 10);
    EXPECT_DOUBLE_EQ(points[0].high.value(), expected + 0.01);
    for (const double edge : {points[1].low.value(), points[1].high.value()})
      EXPECT_NEAR(std::abs(edge - expected), band.around(std::max(std::abs(edge), std::abs(expected))), 1e-12);
  }
}

TEST(Curves, ThinningKeepsTheLastStepAndEachWorstOne) {
  Curve run = level(10'000, 2);
  run[1234].loss = 1;
  run[4321].loss = NAN;
  run[7777].mem_gib = 70;
  for (const std::size_t limit : {10, 11, 12, 100, 9'999}) {
    const auto points = curve_points(run, {"golden", level(10'000, 2), {0.1, 0}, {0.1, 0}}, limit);
    EXPECT_LE(points.size(), limit);
    for (const int step : {0, 1234, 4321, 7777, 9999})
      EXPECT_EQ(std::ranges::count(points, step, [](const CurvePoint& one) { return one.step.number; }), 1) << step;
  }
}

}  // namespace
}  // namespace meshci::report
