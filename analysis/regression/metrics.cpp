#include "analysis/regression/metrics.h"

#include <algorithm>

#include "analysis/regression/levels.h"

namespace meshci::regression {
namespace {

// docs/regressions.md has this table too.
constexpr MetricKind kKinds[] = {
    {"tps", true, 0.01},
    {"step_time_s", false, 0.01, 2e-4},
    {"grad_norm", false, 0.05, 2e-3, true},
    {"peak_mem_gib", false, 0.01, 0.02},
    {"peak_allocated_gib", false, 0.01, 0.02},
    {"peak_gpu_mem_gib", false, 0.02, 0.1},
    {"peak_host_mem_gib", false, 0.1, 0.25},
    {"last_loss", false, 0.01, 2e-4},
    {"duration_s", false, 0.05, 5},
    {"all_reduce_busbw_gbps", true, 0.03},
    {"all_to_all_busbw_gbps", true, 0.03},
    {"peak_gib", false, 0.01, 0.02},
    {"max_err", false, 0.5},
    {"grad_err", false, 0.5},
    {"max_loss_err", false, 0.5},
    {"max_kl", false, 0.25},
    {"mean_kl", false, 0.25},
};

}  // namespace

Measurements measure(const Attempt& attempt, const Curve& curve, const Tolerance& tolerance) {
  Measurements all;
  const auto add = [&](const std::string& metric, std::optional<double> value) {
    if (is_finite(value) && kind_of(metric)) all[metric] = *value;
  };
  const Metrics& metrics = attempt.metrics;
  add("last_loss", metrics.last_loss);
  add("grad_norm", level_of(curve, kGradNorm, std::nullopt));
  add("peak_mem_gib", metrics.peak_mem_gib);
  add("peak_allocated_gib", metrics.usage.peak_allocated_gib);
  add("peak_host_mem_gib", metrics.usage.peak_host_mem_gib);
  const bool had_room = attempt.placement.gpu_use != GpuUse::shared;
  for (const ProbeResult& result : metrics.probes) {
    for (const auto& [name, value] : result.numbers) {
      if (had_room || !name.ends_with("_gbps")) add(result.probe + "." + name, value);
    }
  }
  if (!had_room) return all;
  if (!metrics.peak_mem_gib) add("peak_gpu_mem_gib", metrics.usage.peak_gpu_mem_gib);
  add("tps", level_of(curve, kThroughput, tolerance.warmup_steps));
  add("step_time_s", level_of(curve, kStepTime, tolerance.warmup_steps));
  if (attempt.started_at && attempt.ended_at) {
    add("duration_s", std::chrono::duration<double>(*attempt.ended_at - *attempt.started_at).count());
  }
  return all;
}

std::optional<MetricKind> kind_of(std::string_view metric) {
  const auto* found = std::ranges::find(kKinds, metric.substr(metric.rfind('.') + 1), &MetricKind::name);
  return found == std::end(kKinds) ? std::nullopt : std::optional(*found);
}

}  // namespace meshci::regression
