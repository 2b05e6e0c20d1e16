#include "probes/gpu_check/kl_kernel.h"

#include <algorithm>
#include <cfloat>

#include "probes/checks/kl.h"
#include "probes/checks/slow_ranks.h"
#include "probes/checks/verdict.h"

namespace meshci::probes {
namespace {

// Each kind of input is tested in one row.
enum class Trait { same, near, far, shifted, both_masked, huge_masks, reference_masked, candidate_masked, nan, tied };
constexpr std::size_t kTraits = 10;

std::pair<float, float> logits_at(Trait trait, std::size_t column, std::size_t columns) {
  const float a = 8 * seeded(1, column);
  const float noise = seeded(2, column);
  const bool masked = column % 37 == 5 || (column > 0 && column + 1 == columns);
  switch (trait) {
    case Trait::same:
      return {a, a};
    case Trait::near:
      return {a, a + 0.05F * noise};
    case Trait::far:
      return {a, 8 * noise};
    case Trait::shifted:
      return {a + 200, a - 100 + 0.5F * noise};
    case Trait::both_masked:
      return masked ? std::pair(-INFINITY, -INFINITY) : std::pair(a, a + noise);
    case Trait::huge_masks:
      return masked ? std::pair(-FLT_MAX / 2, -FLT_MAX / 2) : std::pair(a, a + noise);
    case Trait::reference_masked:
      return {masked ? -INFINITY : a, a};
    case Trait::candidate_masked:
      return {a, masked ? -INFINITY : a};
    case Trait::nan:
      return {a, column == columns / 2 ? NAN : a};
    case Trait::tied:
      break;
  }
  return {std::round(a), std::round(8 * noise)};
}

// Rounds towards zero, and flushes what is too small. Any f16 will do here.
std::uint16_t to_f16(float value) {
  const auto sign = static_cast<std::uint16_t>(same_bits<std::uint32_t>(value) >> 16U & 0x8000U);
  if (std::isnan(value)) return 0x7E00;
  if (std::abs(value) > 65504) return sign | 0x7C00U;
  return std::abs(value) < 0x1p-14F ? sign : sign | same_bits<std::uint32_t>(std::abs(value) * 0x1p-112F) >> 13U;
}

// Uploads the values, and rounds `values` to what the buffer then holds.
Buffer store(Backend& backend, std::vector<float>& values, DType dtype) {
  Buffer buffer = backend.allocate(dtype, kTraits, values.size() / kTraits);
  std::vector<std::uint16_t> bits(values.size());
  if (dtype != DType::f32) {
    std::ranges::transform(values, bits.begin(), dtype == DType::bf16 ? to_bf16 : to_f16);
    std::ranges::transform(bits, values.begin(), dtype == DType::bf16 ? from_bf16 : from_f16);
  }
  backend.from_host(buffer, dtype == DType::f32 ? static_cast<const void*>(values.data()) : bits.data());
  return buffer;
}

// Returns the error as a multiple of the tolerance.
double error_of(double got, double want, double absolute) {
  if (got == want || (std::isnan(got) && std::isnan(want))) return 0;
  return std::abs(got - want) / (absolute + 1e-4 * std::abs(want));
}

double error_of(const KlSums& got, const KlSums& want) {
  const bool same_choices =
      got.reference.greedy == want.reference.greedy && got.candidate.greedy == want.candidate.greedy;
  double error = same_choices ? error_of(got.kl(), want.kl(), 2e-6) : HUGE_VAL;
  error = worse(error, error_of(got.dot, want.dot, 1e-5 * want.reference.squares));
  error = worse(error, error_of(got.reference.squares, want.reference.squares, 0));
  return worse(error, error_of(got.candidate.squares, want.candidate.squares, 0));
}

void check_case(Backend& backend, DType left, DType right, std::size_t columns, Report& report) {
  std::vector<float> a(kTraits * columns);
  std::vector<float> b(a.size());
  for (std::size_t i = 0; i < a.size(); ++i)
    std::tie(a[i], b[i]) = logits_at(static_cast<Trait>(i / columns), i % columns, columns);
  const Buffer reference = store(backend, a, left);
  const std::vector<KlSums> got = kl_sums_of(backend, reference, store(backend, b, right));
  for (std::size_t row = 0; row < kTraits; ++row) {
    KlSums want;
    for (std::size_t c = 0; c < columns; ++c)
      want.add(static_cast<std::int64_t>(c), a[row * columns + c], b[row * columns + c]);
    const bool must_be_zero = static_cast<Trait>(row) == Trait::same && left == right;
    const double error = must_be_zero && got[row].kl() != 0 ? HUGE_VAL : error_of(got[row], want);
    auto& largest = std::get<double>(report.headline.front().value);
    largest = worse(largest, error);
    report.fail_if(!(error <= 1), "row " + std::to_string(row) + " of " + std::string(name_of(left)) + " against " +
                                      std::string(name_of(right)) + " is wrong, with " + std::to_string(columns) +
                                      " columns");
  }
}

// Times one call, as the median of several batches of calls.
double seconds_a_call(Backend& backend, const std::function<void()>& call) {
  constexpr int kCalls = 20;
  std::array<double, 7> batches{};
  for (double& seconds : batches) {
    seconds = seconds_taken(backend, [&] {
      for (int i = 0; i < kCalls; ++i) call();
    });
  }
  std::ranges::sort(batches);
  return batches[batches.size() / 2] / kCalls;
}

}  // namespace

Report check_kl_kernel(Backend& backend) {
  Report report{.headline = {{"tolerances", 0.0}}};
  for (const DType left : {DType::f32, DType::bf16, DType::f16}) {
    for (const DType right : {DType::f32, DType::bf16, DType::f16}) {
      for (const std::size_t columns : {1, 7, 24, 2049}) check_case(backend, left, right, columns, report);
    }
  }
  for (const DType dtype : {DType::f32, DType::bf16}) check_case(backend, dtype, dtype, 50257, report);
  return report;
}

Report time_kl_kernel(Backend& backend, std::size_t tokens, std::size_t vocabulary) {
  const Buffer reference = backend.allocate(DType::bf16, tokens, vocabulary);
  const Buffer candidate = backend.allocate_like(reference);
  backend.run(kernels::Fill{reference, 0, 8, 1}, reference);
  backend.run(kernels::Fill{candidate, 0, 8, 2}, candidate);
  const Buffer sums = allocate_kl_sums(backend, tokens);
  const double kernel = seconds_a_call(backend, [&] { backend.kl_sums(sums, reference, candidate); });
  // It reads one input and writes the other, so it moves as many bytes as the kernel reads.
  const double copy = seconds_a_call(backend, [&] { backend.copy(candidate, reference); });
  const double gigabytes = 2 * static_cast<double>(reference.bytes()) / 1e9;
  return {.success = "timed",
          .headline = {{"kernel_ms", kernel * 1e3},
                       {"kernel_gbps", gigabytes / kernel},
                       {"copy_gbps", gigabytes / copy},
                       {"share_of_copy", copy / kernel}}};
}

}  // namespace meshci::probes
