// Formats, kernels and products on the CPU.
#include <cmath>
#include <numeric>

#include <gmock/gmock.h>

#include "probes/checks/verdict.h"
#include "probes/cpu/parts.h"
#include "probes/device/threads.h"
#include "probes/gpu_check/kl_kernel.h"
#include "probes/model/ops.h"
#include "tests/probes/lone_cpu.h"

namespace meshci::probes {
namespace {

using Floats = std::vector<float>;
using Numbers = OnLoneCpu;

Floats seeded_floats(std::uint64_t seed, std::size_t count, float spread = 1) {
  Floats values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = spread * seeded(seed, i);
  return values;
}

TEST(Bf16, RoundsToNearestEvenAndKeepsNan) {
  EXPECT_EQ(rounded_to(DType::bf16, 1 + 0x1p-8F), 1);
  EXPECT_EQ(rounded_to(DType::bf16, 1 + 0x3p-8F), 1 + 0x1p-6F);
  EXPECT_EQ(rounded_to(DType::bf16, 1 + 0x1p-8F + 0x1p-20F), 1 + 0x1p-7F);
  EXPECT_EQ(rounded_to(DType::bf16, -INFINITY), -INFINITY);
  EXPECT_TRUE(std::isnan(rounded_to(DType::bf16, same_bits<float>(0x7FFFFFFFU))));
}

TEST(F16, ReadsEveryValue) {
  for (unsigned bits = 0; bits <= 0xFFFF; ++bits) {
    const int exponent = static_cast<int>(bits >> 10U & 31U);
    const auto fraction = static_cast<float>(bits & 1023U);
    float want = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
    if (exponent == 31) want = fraction == 0 ? INFINITY : NAN;
    ASSERT_THAT(from_f16(static_cast<std::uint16_t>(bits)), testing::NanSensitiveFloatEq(bits >> 15U ? -want : want));
  }
}

TEST_F(Numbers, SwigluClampsButKeepsNan) {
  Tape tape(backend);
  const Var x = tape.input(upload(backend, Floats{90, 90, 90, -90, NAN, 0, 1, NAN}, 8));
  const Floats y = download(backend, swiglu(tape, x).value);
  EXPECT_NEAR(y[0], 56, 1e-3);
  EXPECT_NEAR(y[1], -42, 1e-3);
  EXPECT_TRUE(std::isnan(y[2]) && std::isnan(y[3]));
}

TEST_F(Numbers, AdamWTakesPyTorchsSteps) {
  // torch.optim.AdamW(lr=0.1, betas=(0.9, 0.95), eps=1e-5, weight_decay=0.01), from 1 with gradients 0.5 and -2.
  const Buffer weight = filled(backend, DType::f32, 1, 1, 1);
  const Buffer mean = filled(backend, DType::f32, 1, 1, 0);
  const Buffer variance = filled(backend, DType::f32, 1, 1, 0);
  backend.run(kernels::AdamW{weight, mean, variance, filled(backend, DType::f32, 1, 1, 0.5F), 0.1F, 1}, weight);
  backend.run(kernels::AdamW{weight, mean, variance, filled(backend, DType::f32, 1, 1, -2), 0.1F, 2}, weight);
  EXPECT_NEAR(download(backend, weight)[0], 0.9534428, 1e-6);
}

TEST_F(Numbers, MultipliesAcrossTilesInEveryOrientation) {
  constexpr std::size_t kBatches = 2, kRows = 259, kDepth = 261, kColumns = 3;
  const Floats a = seeded_floats(1, kBatches * kRows * kDepth);
  const Floats b = seeded_floats(2, kBatches * kDepth * kColumns);
  for (const int turned : {0, 1, 2, 3}) {
    const bool left = turned % 2 == 1;
    const bool right = turned > 1;
    const Buffer out = filled(backend, DType::f32, kBatches * kRows, kColumns, 5);
    multiply(backend, {out, upload(backend, a, left ? kRows : kDepth), upload(backend, b, right ? kDepth : kColumns),
                       left, right, kBatches, true});
    std::vector<double> want(out.count(), 5);
    for (std::size_t at = 0; at < want.size(); ++at) {
      const std::size_t batch = at / (kRows * kColumns), row = at / kColumns % kRows, column = at % kColumns;
      for (std::size_t k = 0; k < kDepth; ++k) {
        want[at] += a[batch * kRows * kDepth + (left ? k * kRows + row : row * kDepth + k)] *
                    b[batch * kDepth * kColumns + (right ? column * kDepth + k : k * kColumns + column)];
      }
    }
    EXPECT_LT(max_error<float>(download(backend, out), want), 1e-4) << turned;
  }
}

TEST_F(Numbers, AProductOverNoRowsIsZero) {
  const Buffer none = backend.allocate(DType::f32, 0, 2);
  EXPECT_EQ(download(backend, product_of(backend, none, true, none, false)), Floats(4, 0));
}

// By the definition, in long double.
double plain_kl(const Floats& a, const Floats& b) {
  const auto log_total = [](const Floats& row) {
    return std::log(
        std::accumulate(row.begin(), row.end(), 0.L, [](auto sum, long double x) { return sum + std::exp(x); }));
  };
  const long double total_a = log_total(a), total_b = log_total(b);
  long double kl = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (a[i] > -INFINITY) kl += std::exp(a[i] - total_a) * ((a[i] - total_a) - (b[i] - total_b));
  }
  return static_cast<double>(kl);
}

TEST_F(Numbers, EverySetOfVectorInstructionsGivesTheSameKl) {
  for (const float noise : {0.F, 0.01F, 1.F, 30.F}) {
    Floats a = seeded_floats(1, 10'007, 12);
    Floats b = seeded_floats(2, a.size(), noise);
    for (std::size_t i = 0; i < a.size(); ++i) b[i] += a[i] += 300;
    a[2100] = b[2100] = a[9000] = -INFINITY;
    const double want = plain_kl(a, b);
    for (const Vectors vectors : supported_vectors()) {
      const KlSums sums = kl_row(upload(backend, a, a.size()), upload(backend, b, b.size()), vectors);
      EXPECT_NEAR(sums.kl(), want, 1e-6 + 1e-5 * want) << noise;
      EXPECT_EQ(sums.reference.greedy, std::ranges::max_element(a) - a.begin());
      EXPECT_EQ(sums.candidate.greedy, std::ranges::max_element(b) - b.begin());
    }
  }
}

TEST_F(Numbers, TheFastKlAgreesWithTheCarefulOne) { EXPECT_EQ(check_kl_kernel(backend).failure, ""); }

TEST(KlSums, KnowsWhatMasksAndNanMean) {
  constexpr double kInf = HUGE_VAL;
  struct Case {
    const char* name;
    double a[2], b[2];
    double want;
  };
  const Case cases[] = {
      {"both mask a word", {1, -kInf}, {5, -kInf}, 0},
      {"only the reference does", {1, -kInf}, {1, 1}, std::log(2)},
      {"only the candidate does", {1, -100}, {1, -kInf}, kInf},
      {"they spell one mask differently", {1, -3e38}, {1, -kInf}, 0},
      {"the same, with the mask first", {-3e38, 1}, {-1e9, 1}, 0},
      {"a whole row is masked", {-kInf, -kInf}, {1, 1}, NAN},
      {"a NaN under a mask", {1, -kInf}, {1, NAN}, NAN},
      {"an overflow", {kInf, 1}, {kInf, 1}, NAN},
  };
  for (const Case& c : cases) {
    KlSums sums;
    for (const int column : {0, 1}) sums.add(column, c.a[column], c.b[column]);
    EXPECT_THAT(sums.kl(), testing::NanSensitiveDoubleEq(c.want)) << c.name;
  }
}

TEST_F(Numbers, TheLedgerNotesABudgetAndEnforcesALimit) {
  backend.memory_tracker().restart(100, 200);
  const Buffer part = backend.allocate(DType::f32, 20, 1).part(3, 1);
  backend.memory_tracker().enter(Phase::loss);
  backend.allocate(DType::f32, 10, 1);
  EXPECT_THROW(backend.allocate(DType::f32, 31, 1), OutOfMemory);

  const Usage usage = backend.memory_tracker().usage();
  EXPECT_EQ(backend.memory_tracker().held(), 80U);
  EXPECT_THAT(usage.peak_of_phase, testing::ElementsAre(80, 0, 204, 0, 0));
  EXPECT_THAT(usage.first_over_budget.value(), testing::FieldsAre(Phase::loss, 40, 80));
}

TEST(RunTasks, DoesEachOnceAndPassesOnAFailure) {
  std::vector<int> done(1000);
  run_tasks(done.size(), 4, [&](std::size_t task, std::size_t) { ++done[task]; });
  EXPECT_THAT(done, testing::Each(1));
  EXPECT_THROW(run_tasks(done.size() + 1, 4, [&](std::size_t task, std::size_t) { ++done.at(task); }),
               std::out_of_range);
}

}  // namespace
}  // namespace meshci::probes
