#include "analysis/regression/tolerance.h"

#include <algorithm>
#include <utility>

namespace meshci::regression {
namespace {

// These are twice the last digit that frameworks print.
constexpr double kPrintedLoss = 2e-4;
constexpr double kPrintedMemory = 0.02;

Limits of_profile(Profile profile) {
  switch (profile) {
    case Profile::strict:
      return {{1e-6, 0}, {1e-6, 0}};
    case Profile::standard:
      return {{1e-5, 0.002}, {5e-3, 0.002}};
    case Profile::relaxed:
      return {{1e-4, 0.0075}, {1e-2, 0.0075}};
    case Profile::independent:
      return {{5e-2, 0}, {5e-2, 0}};
    case Profile::usual:
    case Profile::noise:
      break;
  }
  return {};
}

// Returns the narrowest limits of the profile `noise`, however exact a job has been.
Limits finest() {
  return {{kPrintedLoss, 0}, {kPrintedLoss, 0}, {1e-3, 0.02}, {kPrintedMemory, 0.005}, {0, 0.02}, {1e-4, 0.02}};
}

bool is_by_noise(const Tolerance& tolerance, std::span<const Curve> runs) {
  return tolerance.profile == Profile::noise && knows_noise(runs);
}

Limits widened(Limits limits, const Limits& noise) {
  for (const auto field : {&Limits::first_loss, &Limits::loss, &Limits::grad_norm, &Limits::memory, &Limits::throughput,
                           &Limits::step_time}) {
    limits.*field = {std::max((limits.*field).absolute, (noise.*field).absolute),
                     std::max((limits.*field).relative, (noise.*field).relative)};
  }
  return limits;
}

Limits with_own(Limits limits, const Tolerance& own) {
  limits.first_loss = own.first_loss.value_or(own.loss.value_or(limits.first_loss));
  limits.loss = own.loss.value_or(limits.loss);
  limits.grad_norm = own.grad_norm.value_or(limits.grad_norm);
  limits.memory = own.memory.value_or(limits.memory);
  limits.throughput = own.throughput.value_or(limits.throughput);
  // The step time gets the same relative limit. An absolute limit on throughput cannot be converted.
  if (own.throughput && own.throughput->relative > 0) limits.step_time.relative = own.throughput->relative;
  if (std::isinf(limits.throughput.absolute)) limits.step_time = limits.throughput;
  limits.warmup_steps = own.warmup_steps;
  return limits;
}

}  // namespace

bool knows_noise(std::span<const Curve> runs) {
  const auto has_steps = [](const Curve& run) { return !run.empty(); };
  return std::cmp_greater_equal(std::ranges::count_if(runs, has_steps), kFewestForNoise);
}

Limits limits_of(const Tolerance& tolerance, std::span<const Curve> runs) {
  if (!is_by_noise(tolerance, runs)) return with_own(of_profile(tolerance.profile), tolerance);
  const Limits noise = noise_limits(runs, pair_up(runs.back(), runs.back()), tolerance.warmup_steps, Certainty::likely);
  return with_own(widened(finest(), noise), tolerance);
}

Limits limits_among(const Tolerance& tolerance, std::span<const Curve> runs, const Pairs& judged, Certainty certainty) {
  Limits least = is_by_noise(tolerance, runs) ? finest() : of_profile(tolerance.profile);
  least.memory.absolute = kPrintedMemory;
  Limits noise = noise_limits(runs, judged, tolerance.warmup_steps, certainty);
  if (tolerance.profile != Profile::usual && tolerance.profile != Profile::noise) noise.first_loss = noise.loss = {};
  least.missing_steps = noise.missing_steps;
  return with_own(widened(least, noise), tolerance);
}

}  // namespace meshci::regression
