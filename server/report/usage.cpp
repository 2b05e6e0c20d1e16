#include "server/report/usage.h"

#include <algorithm>

#include <fmt/core.h>

#include "analysis/regression/golden.h"

namespace meshci::report {
namespace {

std::string gib_text(double gib) { return fmt::format("{:.{}f}", gib, gib < 0.1 ? 3 : 2); }

}  // namespace

std::string peak_memory_text(const Metrics& metrics) {
  const auto peak = regression::gpu_peak_of(metrics);
  if (peak && peak->metric != "peak_mem_gib")
    return gib_text(peak->gib) + (peak->rank ? fmt::format(" (rank {})", *peak->rank) : " (GPU)");
  if (!peak && metrics.usage.peak_host_mem_gib) return gib_text(*metrics.usage.peak_host_mem_gib) + " (host)";
  return number_text(metrics.peak_mem_gib);
}

std::string samples_text(const std::vector<Event>& samples, Style style) {
  std::vector<std::vector<Cell>> rows;
  for (const Event& event : samples) {
    const auto& sample = std::get<Sample>(event.fact);
    const auto highest = [&](std::optional<double> GpuSample::* number) {
      std::optional<double> most;
      for (const GpuSample& gpu : sample.gpus) most = std::max(most, gpu.*number);
      return number_text(most);
    };
    rows.push_back({{to_iso8601(event.time)},
                    {std::to_string(event.node)},
                    {gib_text(sample.host_mem_gib)},
                    {fmt::format("{:.2f}", sample.cpu_cores)},
                    {highest(&GpuSample::mem_gib)},
                    {highest(&GpuSample::utilization)},
                    {highest(&GpuSample::temperature_c)}});
  }
  return table({"TIME", "NODE", "HOST GIB", "CORES", "GPU GIB", "GPU %", "GPU C"}, rows, style);
}

}  // namespace meshci::report
